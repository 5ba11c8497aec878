/* An ensemble's tallies as a table, CSV or JSON. */
#include "ensemble/ensemble.h"

#include "base/json.h"
#include "base/text.h"
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#define BAR_WIDTH 40

static void write_printable(FILE *file, const char *text)
{
    for (; *text; text++)
        fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, file);
}

static void write_bar(FILE *file, const char *label, uint64_t count, uint64_t most, uint64_t all)
{
    const int length = (int)lround(BAR_WIDTH * (double)count / (double)most);

    fprintf(file, "  %-24s %16" PRIu64 " %8.4f%%", label, count, 100 * (double)count / (double)all);
    fputs(!count ? "" : length ? " " : " .", file);
    for (int i = 0; i < length; i++)
        fputc('#', file);
    fputc('\n', file);
}

/* Empty bins at either end are left out. */
static void write_plot(FILE *file, const struct ump_tally *tally)
{
    const bool single = tally->resolution == 1 && tally->high - tally->low == tally->bins;
    uint64_t most = ump_max(tally->below, tally->above);
    uint32_t first = tally->bins, end = 0;
    char label[80];

    for (uint32_t bin = 0; bin < tally->bins; bin++) {
        most = ump_max(most, tally->counts[bin]);
        first = tally->counts[bin] && bin < first ? bin : first;
        end = tally->counts[bin] ? bin + 1 : end;
    }
    snprintf(label, sizeof label, "below %.15g", tally->low);
    if (tally->below)
        write_bar(file, label, tally->below, most, tally->count);
    for (uint32_t bin = first; bin < end; bin++) {
        const double low = ump_tally_edge(tally, bin), high = ump_tally_edge(tally, bin + 1);

        if (single)
            snprintf(label, sizeof label, "%.0f", ceil(low) + 0.0);
        else
            snprintf(label, sizeof label, "[%.15g, %.15g)", low, high);
        write_bar(file, label, tally->counts[bin], most, tally->count);
    }
    snprintf(label, sizeof label, "%.15g and above", tally->high);
    if (tally->above)
        write_bar(file, label, tally->above, most, tally->count);
}

static void write_table(FILE *file, const struct ump_ensemble_info *info,
                        const struct ump_tally *tallies)
{
    fprintf(file, "%s: %" PRIu64, info->name, info->finished);
    if (info->finished != info->trials)
        fprintf(file, " of %" PRIu64, info->trials);
    fprintf(file, " trial%s, seed %" PRIu64 "\n", info->trials == 1 ? "" : "s", info->seed);
    if (info->overflowed) {
        fprintf(file, "%" PRIu64 " overflowed and recorded nothing: ", info->overflowed);
        for (size_t i = 0; i < ump_min(info->overflowed, UMP_OVERFLOWS_LISTED); i++)
            fprintf(file, "%s%" PRIu64, i ? ", " : "", info->overflows[i]);
        fputs(info->overflowed > UMP_OVERFLOWS_LISTED ? ", ...\n" : "\n", file);
    }
    for (const struct ump_tally *tally = tallies; tally < tallies + info->tally_count; tally++) {
        fputc('\n', file);
        write_printable(file, tally->name);
        fprintf(file, "\n  count     %" PRIu64 "\n", tally->count);
        if (tally->rejected)
            fprintf(file, "  rejected  %" PRIu64 "\n", tally->rejected);
        if (!tally->count)
            continue;
        fprintf(file, "  mean      %.10g\n", tally->mean);
        if (tally->count > 1)
            fprintf(file, "  variance  %.10g\n", tally->variance);
        fprintf(file, "  min       %.15g\n  max       %.15g\n", tally->min, tally->max);
        if (tally->bins) {
            fputc('\n', file);
            write_plot(file, tally);
        }
    }
}

/* A spreadsheet would run a name that starts like a formula, so that gets an apostrophe. */
static void write_csv_name(FILE *file, const char *name)
{
    const bool quoted = strpbrk(name, ",\"\r\n");

    fputs(quoted ? "\"" : "", file);
    fputs(strchr("=+-@\t\r", *name) ? "'" : "", file);
    for (; *name; name++) {
        fputs(*name == '"' ? "\"" : "", file);
        fputc(*name, file);
    }
    fputs(quoted ? "\"" : "", file);
}

static void write_csv_count(FILE *file, const char *name, const char *field, double low,
                            double high, uint64_t count)
{
    write_csv_name(file, name);
    fprintf(file, ",%s,%s,%s,%" PRIu64 "\n", field, ump_real_text(low, UMP_EXACT_DIGITS).text,
            ump_real_text(high, UMP_EXACT_DIGITS).text, count);
}

static void write_csv_real(FILE *file, const char *name, const char *field, double value)
{
    write_csv_name(file, name);
    fprintf(file, ",%s,,,%s\n", field, ump_real_text(value, UMP_EXACT_DIGITS).text);
}

static void write_csv(FILE *file, const struct ump_ensemble_info *info,
                      const struct ump_tally *tallies)
{
    fprintf(file,
            "tally,field,low,high,value\n,seed,,,%" PRIu64 "\n,trials,,,%" PRIu64
            "\n,finished,,,%" PRIu64 "\n,overflowed,,,%" PRIu64 "\n",
            info->seed, info->trials, info->finished, info->overflowed);
    for (size_t i = 0; i < ump_min(info->overflowed, UMP_OVERFLOWS_LISTED); i++)
        fprintf(file, ",overflow,,,%" PRIu64 "\n", info->overflows[i]);
    for (const struct ump_tally *tally = tallies; tally < tallies + info->tally_count; tally++) {
        write_csv_count(file, tally->name, "count", NAN, NAN, tally->count);
        write_csv_count(file, tally->name, "rejected", NAN, NAN, tally->rejected);
        write_csv_real(file, tally->name, "mean", tally->mean);
        write_csv_real(file, tally->name, "variance", tally->variance);
        write_csv_real(file, tally->name, "min", tally->min);
        write_csv_real(file, tally->name, "max", tally->max);
        if (!tally->bins)
            continue;
        write_csv_count(file, tally->name, "below", NAN, tally->low, tally->below);
        for (uint32_t bin = 0; bin < tally->bins; bin++)
            write_csv_count(file, tally->name, "bin", ump_tally_edge(tally, bin),
                            ump_tally_edge(tally, bin + 1), tally->counts[bin]);
        write_csv_count(file, tally->name, "above", tally->high, NAN, tally->above);
    }
}

static void write_json_tally(struct ump_json *json, const struct ump_tally *tally)
{
    ump_json_open(json, NULL, '{');
    ump_json_string(json, "name", tally->name);
    ump_json_real(json, "resolution", tally->resolution);
    ump_json_uint(json, "count", tally->count);
    ump_json_uint(json, "rejected", tally->rejected);
    ump_json_real(json, "mean", tally->mean);
    ump_json_real(json, "variance", tally->variance);
    ump_json_real(json, "min", tally->min);
    ump_json_real(json, "max", tally->max);
    if (tally->bins) {
        ump_json_uint(json, "below", tally->below);
        ump_json_uint(json, "above", tally->above);
        ump_json_open_line(json, "edges", '[');
        for (uint32_t bin = 0; bin <= tally->bins; bin++)
            ump_json_real(json, NULL, ump_tally_edge(tally, bin));
        ump_json_close(json, ']');
        ump_json_open_line(json, "counts", '[');
        for (uint32_t bin = 0; bin < tally->bins; bin++)
            ump_json_uint(json, NULL, tally->counts[bin]);
        ump_json_close(json, ']');
    }
    ump_json_close(json, '}');
}

static void write_json(FILE *file, const struct ump_ensemble_info *info,
                       const struct ump_tally *tallies)
{
    struct ump_json json = { .file = file };

    ump_json_open(&json, NULL, '{');
    ump_json_string(&json, "name", info->name);
    ump_json_uint(&json, "seed", info->seed);
    ump_json_uint(&json, "trials", info->trials);
    ump_json_uint(&json, "finished", info->finished);
    ump_json_uint(&json, "overflowed", info->overflowed);
    ump_json_open_line(&json, "overflows", '[');
    for (size_t i = 0; i < ump_min(info->overflowed, UMP_OVERFLOWS_LISTED); i++)
        ump_json_uint(&json, NULL, info->overflows[i]);
    ump_json_close(&json, ']');
    ump_json_open(&json, "tallies", '[');
    for (uint32_t i = 0; i < info->tally_count; i++)
        write_json_tally(&json, &tallies[i]);
    ump_json_close(&json, ']');
    ump_json_close(&json, '}');
}

ump_status ump_ensemble_write(const struct ump_ensemble *ensemble, enum ump_format format,
                              FILE *file)
{
    static void (*const writers[])(FILE *, const struct ump_ensemble_info *,
                                   const struct ump_tally *) = {
        [UMP_FORMAT_TABLE] = write_table,
        [UMP_FORMAT_CSV] = write_csv,
        [UMP_FORMAT_JSON] = write_json,
    };
    struct ump_ensemble_info info;
    struct ump_tally tallies[UMP_MAX_TALLIES];

    if (!ensemble || !file)
        return ump_null_argument();
    if ((unsigned)format >= UMP_COUNT(writers))
        return ump_ensemble_fail(ensemble, UMP_ERR_INVALID, "%d is no ump_format", (int)format);
    ump_ensemble_info(ensemble, &info);
    for (uint32_t i = 0; i < info.tally_count; i++)
        ump_ensemble_tally(ensemble, i, &tallies[i]);

    /* The program's locale may write a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);

    if (!plain)
        return ump_ensemble_fail(ensemble, UMP_ERR_NOMEM, "no memory for %s", "a locale");

    locale_t before = uselocale(plain);

    writers[format](file, &info, tallies);

    const int error = !fflush(file) && !ferror(file) ? 0 : errno ? errno : EIO;

    uselocale(before);
    freelocale(plain);
    if (error)
        return ump_ensemble_fail(ensemble, UMP_ERR_IO, "cannot write its tallies: %s",
                                 strerror(error));
    return UMP_OK;
}
