/* The outcome, the identity and the lifetime of a run. */
#include "ensemble/session.h"

#include "base/bytes.h"
#include "ensemble/tallies.h"
#include "os/process.h"
#include <endian.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <umpool/detail/tally.h>

static _Thread_local int stop_signal;

void ump_outcome_note(struct ump_outcome *outcome, ump_status status)
{
    if (!status || (outcome->status && outcome->status != UMP_ERR_STOPPED))
        return;
    outcome->status = status;
    snprintf(outcome->message, sizeof outcome->message, "%s", ump_last_message());
}

void ump_outcome_stop(struct ump_outcome *outcome, int signal)
{
    if (!outcome->status)
        outcome->status = UMP_ERR_STOPPED;
    if (!outcome->signal)
        outcome->signal = signal;
}

ump_status ump_outcome_deliver(const struct ump_outcome *outcome)
{
    stop_signal = outcome->signal;
    return outcome->status ? ump_fail_again(outcome->status, "%s", outcome->message) : UMP_OK;
}

int ump_stop_signal(void)
{
    return stop_signal;
}

#define FINGERPRINT_SECONDS 0.02

/* The labels and the way that values are written are part of the checkpoint's format. */
static void UMP_PRINTF(3, 4) put(FILE *file, const char *label, const char *format, ...)
{
    va_list arguments;

    fwrite(label, 1, strlen(label) + 1, file);
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\0', file);
}

/* Version 1 rounded the ends of the bins, and took no resolution for one of 1. */
static void put_tally(FILE *file, const struct ump_ensemble *ensemble, uint32_t index,
                      bool version_1)
{
    const struct ump_tally_config *tally = &ensemble->tallies[index];
    const double scale = ensemble->batch.tally[index].scale;
    double ends[] = { tally->low, tally->high };
    char label[24], units[48] = "unrounded";

    for (size_t i = 0; i < 2; i++)
        ends[i] = !tally->bins ? 0
                  : version_1  ? rint(ends[i] * scale) + 0.0
                               : ump_in_units(ends[i], scale);
    if (version_1 || tally->resolution != 0)
        snprintf(units, sizeof units, "in units of 1/%.17g", scale);
    snprintf(label, sizeof label, "tally %u", index);
    put(file, label, "'%s' %s with %u bins from %.17g to %.17g", tally->name, units, tally->bins,
        ends[0], ends[1]);
}

static void put_all(FILE *file, const struct ump_ensemble *ensemble, const char *version,
                    bool version_1)
{
    const struct ump_trial_kind_ *kind = &ensemble->kind;
    const struct ump_batch_ *batch = &ensemble->batch;

    put(file, "the trial", "'%s'", kind->name);
    put(file, "the trial's version", "'%s'", version ? version : "");
    put(file, "the seed", "%" PRIu64, ensemble->config.seed);
    put(file, "the number of trials", "%" PRIu64, ensemble->config.trials);
    put(file, "max_nodes", "%u", ensemble->config.max_nodes);
    put(file, "the size of a node", "%zu", kind->node_size);
    put(file, "the number of tallies", "%u", batch->tally_count);
    for (uint32_t i = 0; i < batch->tally_count; i++)
        put_tally(file, ensemble, i, version_1);
    put(file, "the hash of the trial's arguments", "%016" PRIx64,
        ump_hash(ensemble->args, kind->args_size, 0));
    put(file, "the hash of the start pool", "%016" PRIx64,
        ump_hash(ensemble->start + kind->node_size, (batch->start_slots - 1) * kind->node_size, 0));
}

ump_status ump_parameters_of(const struct ump_ensemble *ensemble, const char *version,
                             bool version_1, struct ump_bytes *parameters)
{
    *parameters = (struct ump_bytes){ NULL, 0 };

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    FILE *file = plain ? open_memstream(&parameters->data, &parameters->size) : NULL;
    bool failed = !file;

    if (file) {
        locale_t before = uselocale(plain);

        put_all(file, ensemble, version, version_1);
        uselocale(before);
        failed = ferror(file);
        failed |= fclose(file) != 0 || !parameters->data;
    }
    if (plain)
        freelocale(plain);
    return failed ? ump_ensemble_out_of_memory(ensemble) : UMP_OK;
}

static const char *after(const char *string)
{
    return string + strlen(string) + 1;
}

struct ump_difference ump_parameters_compare(struct ump_bytes there, struct ump_bytes here)
{
    struct ump_difference difference = { "" };
    const char *theirs = there.data, *ours = here.data;

    if (there.size == here.size && !memcmp(theirs, ours, here.size))
        return difference;
    for (;
         theirs < there.data + there.size && ours < here.data + here.size && !strcmp(theirs, ours);
         theirs = after(after(theirs)), ours = after(after(ours))) {
        if (strcmp(after(theirs), after(ours))) {
            snprintf(difference.text, sizeof difference.text, "%s is %.100s there, but %.100s here",
                     ours, after(theirs), after(ours));
            return difference;
        }
    }
    return (struct ump_difference){ "its parameters are not those that this release has" };
}

uint64_t ump_code_of(const struct ump_ensemble *ensemble, const char *digest)
{
    return digest ? ump_hash(digest, strlen(digest), 0)
                  : ump_image_hash((uintptr_t)ensemble->kind.cpu);
}

/* The option names the code, so that one left in a job script does not accept later changes. */
struct ump_difference ump_code_compare(const struct ump_ensemble *ensemble, uint64_t there,
                                       uint64_t here)
{
    const char *accepted = ensemble->runtime->platform.options.accept_code;
    struct ump_difference difference = { "" };
    char name[24];

    snprintf(name, sizeof name, "%016" PRIx64, there);
    if (there != here && !(accepted && strcasestr(accepted, name)))
        snprintf(difference.text, sizeof difference.text,
                 "the code is %s there, but %016" PRIx64
                 " here. If the trial still gives the same results, accept it with "
                 "UMPOOL_ACCEPT_CODE=%s",
                 name, here, name);
    return difference;
}

/* It is always the CPU's, so that a run can move between machines with and without a GPU. */
ump_status ump_fingerprint_take(const struct ump_ensemble *ensemble,
                                struct ump_fingerprint *fingerprint, bool *reals)
{
    const double deadline = fingerprint->trials ? INFINITY : ump_seconds() + FINGERPRINT_SECONDS;
    const size_t most = fingerprint->trials ? fingerprint->trials : UMP_MOST_FINGERPRINT_TRIALS;
    const size_t align = ump_max(128, ensemble->kind.node_align);
    struct ump_batch_ batch = ump_engine_single_trial(ensemble, 0);

    batch.dry_run = false;
    batch.totals = calloc(1, ump_totals_bytes(&batch));

    char *shared =
        batch.totals ? aligned_alloc(align, ump_round_up(batch.shared_bytes, align)) : NULL;

    if (!shared) {
        free(batch.totals);
        return ump_ensemble_out_of_memory(ensemble);
    }
    memset(shared, 0, batch.shared_bytes);
    do
        ensemble->kind.cpu(&batch, 0, 0, shared);
    while (++batch.first < ump_min(most, ensemble->config.trials) && ump_seconds() < deadline);
    ump_flush_tallies_(&batch, shared, 0);

    /* Without reals, it is the hash that version 1 has. */
    const bool has_reals = ump_totals_have_reals(&batch, batch.totals);
    const size_t words = has_reals ? batch.all_words : batch.words;

    if (reals)
        *reals = has_reals;
    for (size_t i = 0; i < words; i++)
        batch.totals[i] = htole64(batch.totals[i]);
    *fingerprint =
        (struct ump_fingerprint){ (uint32_t)batch.first,
                                  ump_hash(batch.totals, words * sizeof *batch.totals, 0) };
    free(batch.totals);
    free(shared);
    return UMP_OK;
}

static ump_status check_config(const struct ump_ensemble *ensemble,
                               const struct ump_run_config *config)
{
    const char *fault = NULL;

    if (config->size != sizeof *config)
        fault = "its run's config does not start from this release's UMP_RUN_CONFIG";
    else if (config->checkpoint && !*config->checkpoint)
        fault = "the path of its checkpoint is empty";
    else if (!(config->checkpoint_seconds >= 0 && config->progress_seconds >= 0))
        fault = "checkpoint_seconds and progress_seconds must be 0 or more";
    return fault ? ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%s", fault) : UMP_OK;
}

static ump_status start(struct ump_session *session, struct ump_ensemble *ensemble,
                        const struct ump_run_config *config)
{
    if (!ensemble)
        return ump_fail(UMP_ERR_INVALID, "there is no ensemble to run%s%s",
                        ump_last_error() ? ", after this failure: " : "", ump_last_message());
    if (ensemble->running)
        return ump_ensemble_fail(ensemble, UMP_ERR_BUSY, "%s", "it is running already");

    ump_status status = check_config(ensemble, config);

    if (status ||
        (status = ump_parameters_of(ensemble, config->version, false, &session->parameters)))
        return status;
    session->totals = calloc(1, ump_totals_bytes(&ensemble->batch));
    if (!session->totals)
        return ump_ensemble_out_of_memory(ensemble);
    session->ensemble = ensemble;
    session->config = *config;
    session->catching = config->checkpoint && config->catch_signals;
    ensemble->running = true;
    if (session->catching)
        ump_signals_catch();
    return UMP_OK;
}

void ump_session_open(struct ump_session *session, struct ump_ensemble *ensemble,
                      const struct ump_run_config *config)
{
    static const struct ump_run_config defaults = UMP_RUN_CONFIG;

    *session = (struct ump_session){ 0 };
    ump_outcome_note(&session->outcome, start(session, ensemble, config ? config : &defaults));
}

void ump_session_close(struct ump_session *session)
{
    if (session->catching)
        ump_signals_release();
    if (session->ensemble)
        session->ensemble->running = false;
    free(session->totals);
    free(session->parameters.data);
}

void ump_session_identify(struct ump_session *session)
{
    if (session->ensemble)
        session->code = ump_code_of(session->ensemble, session->config.code);
}

void ump_session_check_signal(struct ump_session *session)
{
    if (session->catching && ump_signal_caught())
        ump_outcome_stop(&session->outcome, ump_signal_caught());
}

ump_status ump_session_run(const struct ump_session *session, struct ump_trial_range *range)
{
    memset(session->totals, 0, ump_totals_bytes(&session->ensemble->batch));

    const ump_status status =
        ump_engine_run(session->ensemble, range->first, range->count, session->totals);

    range->count = session->totals[UMP_TOTAL_TRIALS_];
    return status;
}
