/* Long runs in one process: checkpoints, signals and progress. */
#include "dice.h"

#include "tests/support/check.h"
#include "tests/support/folder.h"
#include "tests/support/messages.h"
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATH "run.ck"
#define PART 300

struct image {
    size_t size;
    char data[8192];
};

static struct image version_1, version_1_edges, version_1_rounded, version_1_rare;

static struct image image_of(const char *path)
{
    struct image image = { 0 };

    image.size = get_file(path, image.data, sizeof image.data);
    return image;
}

static void assert_unchanged(const struct image *before)
{
    const struct image now = image_of(PATH);

    assert_memory_equal(&now, before, sizeof now);
    assert_int_equal(count_files(), 1);
}

static int set_up(void **state)
{
    dice_bonus = 0;
    dice_first_fraction = 0;
    dice_faulty = UINT64_MAX;
    record_messages();
    return enter_new_folder(state);
}

static struct ump_run_config saving(ump_progress_handler handler, void *data)
{
    struct ump_run_config run = UMP_RUN_CONFIG;

    run.checkpoint = PATH;
    run.progress = handler;
    run.progress_data = data;
    run.progress_seconds = 0;
    return run;
}

static ump_status run_dice(struct ump_ensemble_config config, struct cast cast,
                           struct ump_run_config run)
{
    struct ump_ensemble *ensemble = make_dice(config, cast);
    const ump_status status = ump_ensemble_run_with(ensemble, &run);

    ump_ensemble_destroy(ensemble);
    return status;
}

static ump_status run_usual(struct ump_run_config run)
{
    return run_dice(dice_config(), DICE_CAST, run);
}

static struct image save_a_part(struct ump_ensemble_config config, struct cast cast)
{
    assert_failure(run_dice(config, cast, saving(stop_after, &(uint64_t){ PART })), UMP_ERR_STOPPED,
                   "stopped by its progress handler after 300 of 1000 trials");
    assert_int_equal(ump_stop_signal(), 0);
    return image_of(PATH);
}

/* With batches of one, their number is that of the trials that ran. */
static void assert_resumes_after(uint64_t finished, struct cast cast)
{
    const struct ump_run_config run = saving(NULL, NULL);
    struct ump_ensemble_config config = dice_config();
    struct ump_ensemble_info info;

    config.batch = 1;

    struct ump_ensemble *ensemble = make_dice(config, cast);

    assert_status(ump_ensemble_run_with(ensemble, &run),
                  cast.overflow_every ? UMP_ERR_FULL : UMP_OK);
    assert_ok(ump_ensemble_info(ensemble, &info));
    /* A batch with an overflow may run twice. */
    if (!cast.overflow_every)
        assert_int_equal(info.batches, DICE_TRIALS - finished);
    assert_as_one_run(ensemble, config, cast);
    assert_int_equal(count_files(), 1);
    ump_ensemble_destroy(ensemble);
}

CASE(a_stopped_run_resumes_and_a_finished_one_runs_nothing)
{
    save_a_part(dice_config(), DICE_CAST);
    assert_resumes_after(PART, DICE_CAST);
    assert_resumes_after(DICE_TRIALS, DICE_CAST);
}

CASE(overflows_from_before_the_stop_are_reported)
{
    const struct cast cast = { .sides = 6, .overflow_every = 200 };

    save_a_part(dice_config(), cast);
    assert_resumes_after(PART, cast);
    assert_non_null(strstr(ump_last_message(), "numbers 0, 200, 400, 600, 800"));
}

CASE(an_ensemble_goes_on_from_where_it_is)
{
    struct ump_ensemble *ensemble = make_dice(dice_config(), DICE_CAST);
    struct ump_run_config run = saving(stop_after, &(uint64_t){ 2 * PART });

    save_a_part(dice_config(), DICE_CAST);
    run.checkpoint = NULL;
    assert_status(ump_ensemble_run_with(ensemble, &run), UMP_ERR_STOPPED);
    run.checkpoint = PATH;
    assert_status(ump_ensemble_run_with(ensemble, &run), UMP_ERR_STOPPED);
    assert_resumes_after(2 * PART, DICE_CAST);
    assert_ok(ump_ensemble_run(ensemble));
    assert_as_one_run(ensemble, dice_config(), DICE_CAST);
    ump_ensemble_destroy(ensemble);
}

CASE(a_failed_run_saves_the_batches_before_the_failure)
{
    dice_faulty = 720;
    assert_failure(run_usual(saving(NULL, NULL)), UMP_ERR_INVALID, "trial 720");
    dice_faulty = UINT64_MAX;
    assert_resumes_after(700, DICE_CAST);
}

static bool raise_twice(const struct ump_progress *progress, void *data)
{
    if (progress->finished == PART && !progress->last)
        assert_int_equal(raise(*(int *)data) || raise(*(int *)data), 0);
    return true;
}

CASE(signals_save_and_stop)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        int number = numbers[i];

        signal(number, SIG_DFL);
        unlink(PATH);
        assert_failure(run_usual(saving(raise_twice, &number)), UMP_ERR_STOPPED,
                       "run it again to resume from 'run.ck'");
        assert_int_equal(ump_stop_signal(), number);
        assert_true(signal(number, SIG_DFL) == SIG_DFL);
        assert_resumes_after(PART, DICE_CAST);
        assert_int_equal(ump_stop_signal(), 0);
    }
}

CASE(signals_that_the_program_ignores_are_left_alone)
{
    signal(SIGHUP, SIG_IGN);
    assert_ok(run_usual(saving(raise_twice, &(int){ SIGHUP })));
    assert_true(signal(SIGHUP, SIG_DFL) == SIG_IGN);
}

static void assert_dies_of(int number, struct ump_run_config run)
{
    const pid_t child = fork();
    int ending;

    if (!child) {
        signal(number, SIG_DFL);
        _exit(run_usual(run));
    }
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending));
    assert_int_equal(WTERMSIG(ending), number);
}

CASE(a_killed_run_resumes_from_its_last_save)
{
    struct ump_run_config run = saving(raise_twice, &(int){ SIGKILL });

    run.checkpoint_seconds = INFINITY;
    assert_dies_of(SIGKILL, run);
    assert_resumes_after(0, DICE_CAST);
    unlink(PATH);
    run.checkpoint_seconds = 0;
    assert_dies_of(SIGKILL, run);
    assert_resumes_after(PART, DICE_CAST);
}

static bool lose_patience(const struct ump_progress *progress, void *data)
{
    (void)progress, (void)data;
    raise(SIGTERM);
    usleep(1100000);
    return !raise(SIGTERM);
}

CASE(a_signal_kills_if_it_is_repeated_later_or_not_caught)
{
    struct ump_run_config run = saving(raise_twice, &(int){ SIGTERM });

    assert_dies_of(SIGTERM, saving(lose_patience, NULL));
    run.catch_signals = false;
    assert_dies_of(SIGTERM, run);
    run.catch_signals = true;
    run.checkpoint = NULL;
    assert_dies_of(SIGTERM, run);
}

static void assert_mismatch(struct ump_ensemble_config config, struct cast cast, const char *cause)
{
    assert_failure(run_dice(config, cast, saving(NULL, NULL)), UMP_ERR_MISMATCH, cause);
}

CASE(other_parameters_are_refused_with_the_cause)
{
    const struct ump_ensemble_config usual = dice_config();
    const struct image before = save_a_part(usual, DICE_CAST);
    struct ump_tally_config tallies[] = { usual.tallies[0], usual.tallies[1] };
    struct ump_ensemble_config other[] = { usual, usual, usual, usual, usual };

    other[0].seed = 8;
    assert_mismatch(other[0], DICE_CAST, "the seed is 7 there, but 8 here");
    other[1].trials = 2000;
    assert_mismatch(other[1], DICE_CAST, "the number of trials is 1000 there, but 2000 here");
    other[2].max_nodes = 3;
    assert_mismatch(other[2], DICE_CAST, "max_nodes is 2 there, but 3 here");
    other[3].tally_count = 1;
    assert_mismatch(other[3], DICE_CAST, "the number of tallies is 2 there, but 1 here");
    other[4].tallies = tallies;
    tallies[1].high = 51;
    assert_mismatch(other[4], DICE_CAST, "with 4 bins from -200 to 204 here");
    assert_mismatch(usual, (struct cast){ .sides = 8 }, "the trial's arguments");
    assert_unchanged(&before);
}

CASE(another_version_of_the_trial_is_refused)
{
    const struct image before = save_a_part(dice_config(), DICE_CAST);
    struct ump_run_config run = saving(NULL, NULL);

    run.version = "2";
    assert_failure(run_usual(run), UMP_ERR_MISMATCH, "version is '' there, but '2' here");
    run.version = NULL;
    dice_bonus = 1;
    assert_failure(run_usual(run), UMP_ERR_MISMATCH, "another version of the trial");
    assert_unchanged(&before);
    run.compare_trials = false;
    assert_ok(run_usual(run));
}

CASE(a_digest_of_the_sources_names_the_code)
{
    struct ump_run_config run = saving(NULL, NULL);

    run.code = "one";
    assert_ok(run_usual(run));
    assert_ok(run_usual(run));

    const struct image before = image_of(PATH);

    run.code = "two";
    assert_failure(run_usual(run), UMP_ERR_MISMATCH, "accept it with UMPOOL_ACCEPT_CODE=");
    assert_unchanged(&before);
    run.compare_trials = false;
    assert_ok(run_usual(run));
}

/* `junk` fills the padding of the arguments and of the start pool's node. */
static ump_status run_from(uint8_t face, int junk)
{
    const struct ump_pool_config pool_config = UMP_POOL_CONFIG(struct die, next);
    struct ump_ensemble_config config = dice_config();
    struct cast cast;

    assert_ok(ump_pool_create(&pool_config, &config.start));

    struct die *die = UMP_AT(struct die, config.start, ump_alloc(config.start));

    require(die, "no node");
    memset(die, junk, sizeof *die);
    die->face = face;
    die->next = UMP_NIL;
    memset(&cast, junk, sizeof cast);
    cast.sides = 6;
    cast.overflow_every = 0;

    const ump_status status = run_dice(config, cast, saving(NULL, NULL));

    assert_ok(ump_pool_destroy(config.start));
    return status;
}

CASE(another_start_pool_is_refused)
{
    assert_ok(run_from(1, 0));
    assert_failure(run_from(2, 0), UMP_ERR_MISMATCH, "the start pool");
}

CASE(padding_is_no_parameter)
{
    if (!PADDING_IS_CLEARED)
        skip();
    assert_ok(run_from(1, 0x11));
    assert_ok(run_from(1, 0x22));
}

static bool start_a_second_run(const struct ump_progress *progress, void *data)
{
    struct ump_run_config run = saving(NULL, NULL);
    char cause[64];

    if (progress->finished != PART)
        return true;
    snprintf(cause, sizeof cause, "is in use by another run: process %d on ", (int)getpid());
    assert_failure(run_usual(run), UMP_ERR_BUSY, cause);
    run.checkpoint = "link";
    assert_int_equal(symlink(PATH, "link"), 0);
    assert_failure(run_usual(run), UMP_ERR_BUSY, cause);
    assert_int_equal(unlink("link"), 0);
    assert_failure(ump_ensemble_run(data), UMP_ERR_BUSY, "running already");
    ump_ensemble_destroy(data);
    assert_failure(ump_last_error(), UMP_ERR_BUSY, "cannot be destroyed while it runs");
    return true;
}

CASE(a_checkpoint_in_use_is_refused)
{
    struct ump_ensemble *ensemble = make_dice(dice_config(), DICE_CAST);
    const struct ump_run_config run = saving(start_a_second_run, ensemble);

    assert_ok(ump_ensemble_run_with(ensemble, &run));
    assert_int_equal(count_messages("in use by another run"), 2);
    assert_resumes_after(DICE_TRIALS, DICE_CAST);
    ump_ensemble_destroy(ensemble);
}

static void assert_damaged(struct image image, const char *cause)
{
    memset(image.data + image.size, 0, sizeof image.data - image.size);
    put_file(PATH, image.data, image.size);
    assert_failure(run_usual(saving(NULL, NULL)), UMP_ERR_CORRUPT, cause);
    assert_unchanged(&image);
}

CASE(a_damaged_checkpoint_is_refused_and_kept)
{
    struct image image = save_a_part(dice_config(), DICE_CAST);

    image.size++;
    assert_damaged(image, "longer than its header says");
    image.size -= 2;
    assert_damaged(image, "its end is missing");
    image.size++;
    image.data[100] ^= 4;
    assert_damaged(image, "'run.ck': it is damaged: its checksum is wrong");
    assert_damaged((struct image){ 9, "my notes\n" }, "not an umpool checkpoint");
}

CASE(an_empty_file_starts_afresh)
{
    put_file(PATH, "", 0);
    assert_resumes_after(0, DICE_CAST);
    assert_int_equal(count_messages("warn: the checkpoint 'run.ck' is empty"), 1);
}

CASE(bad_configs_are_refused_before_any_trial)
{
    static const struct {
        const char *path;
        double seconds;
        ump_status status;
        const char *cause;
    } rows[] = {
        { "none/run.ck", 1, UMP_ERR_IO, "'none/run.ck': its folder does not exist" },
        { ".", 1, UMP_ERR_IO, "not a regular file" },
        { "pipe", 1, UMP_ERR_IO, "not a regular file" },
        { "", 1, UMP_ERR_INVALID, "path of its checkpoint is empty" },
        { PATH, -1, UMP_ERR_INVALID, "checkpoint_seconds" },
        { PATH, NAN, UMP_ERR_INVALID, "checkpoint_seconds" },
    };
    struct ump_ensemble *ensemble = make_dice(dice_config(), DICE_CAST);
    struct ump_run_config run = UMP_RUN_CONFIG;

    assert_int_equal(mkfifo("pipe", 0600), 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run.checkpoint = rows[i].path;
        run.checkpoint_seconds = rows[i].seconds;
        assert_failure(ump_ensemble_run_with(ensemble, &run), rows[i].status, rows[i].cause);
    }
    assert_failure(ump_ensemble_run_with(ensemble, &(struct ump_run_config){ 0 }), UMP_ERR_INVALID,
                   "UMP_RUN_CONFIG");
    assert_failure(ump_ensemble_run_with(NULL, NULL), UMP_ERR_INVALID, "no ensemble");
    assert_int_equal(count_finished(ensemble), 0);
    assert_int_equal(count_files(), 1);
    ump_ensemble_destroy(ensemble);
}

static bool run_out_of_room(const struct ump_progress *progress, void *data)
{
    const struct rlimit *usual = data;

    if (progress->last) {
        assert_int_equal(setrlimit(RLIMIT_FSIZE, usual), 0);
        assert_int_equal(progress->saved, PART);
        assert_int_equal(progress->finished, PART + DICE_BATCH);
    }
    return progress->finished != PART ||
           !setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100, usual->rlim_max });
}

CASE(a_failed_save_stops_the_run_and_the_one_before_survives)
{
    struct rlimit usual;
    struct ump_run_config run = saving(run_out_of_room, &usual);

    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    run.checkpoint_seconds = 0;
    assert_failure(run_usual(run), UMP_ERR_IO, "cannot write the checkpoint 'run.ck'");
    assert_resumes_after(PART, DICE_CAST);
}

/* It has trials 0 to 99 and 400 to 649, as ranks might leave it. */
CASE(a_version_1_file_resumes)
{
    put_file(PATH, version_1.data, version_1.size);
    assert_resumes_after(350, DICE_CAST);
}

/* It is good until the next call. */
static struct ump_ensemble_config with_tally(size_t index, struct ump_tally_config tally)
{
    static struct ump_tally_config tallies[2];
    struct ump_ensemble_config config = dice_config();

    memcpy(tallies, config.tallies, sizeof tallies);
    tallies[index] = tally;
    config.tallies = tallies;
    return config;
}

static void assert_ends_as_one_run(struct ump_ensemble_config config)
{
    const struct ump_run_config run = saving(NULL, NULL);
    struct ump_ensemble *ensemble = make_dice(config, DICE_CAST);

    assert_ok(ump_ensemble_run_with(ensemble, &run));
    assert_as_one_run(ensemble, config, DICE_CAST);
    ump_ensemble_destroy(ensemble);
}

CASE(unrounded_reals_resume)
{
    const struct ump_tally_config usual = { "number", 0, -50.1, 50, 7 };
    const struct ump_tally_config rounded = { "number", 1, -50.1, 50, 7 };
    const struct ump_tally_config wider = { "number", 0, -50.2, 50, 7 };

    save_a_part(with_tally(1, usual), DICE_CAST);
    assert_mismatch(with_tally(1, rounded), DICE_CAST, "unrounded");
    assert_mismatch(with_tally(1, wider), DICE_CAST, "from -50.2");
    assert_ends_as_one_run(with_tally(1, usual));
}

static void assert_repeats(const struct image *file, struct ump_ensemble_config config)
{
    put_file(PATH, file->data, file->size);
    assert_ends_as_one_run(config);

    const struct image kept = image_of(PATH ".rounded");

    assert_memory_equal(&kept, file, sizeof kept);
}

/* Each of these files has trials 0 to 299. */
CASE(what_version_1_rounded_runs_again)
{
    assert_repeats(&version_1_edges,
                   with_tally(0, (struct ump_tally_config){ "face", 0, 0.5, 6.5, 6 }));
    assert_repeats(&version_1_rounded,
                   with_tally(1, (struct ump_tally_config){ .name = "number" }));
    assert_int_equal(count_messages("its 300 trials run again"), 2);
}

CASE(rounding_that_the_first_trials_hide_is_found_later)
{
    const struct ump_ensemble_config config =
        with_tally(1, (struct ump_tally_config){ .name = "number" });

    dice_first_fraction = 280;
    put_file(PATH, version_1_rare.data, version_1_rare.size);
    assert_mismatch(config, DICE_CAST, "of its first 300 trials rounded to whole numbers");
    assert_ends_as_one_run(config);
}

struct watch {
    const struct ump_ensemble *ensemble;
    struct ump_progress seen[DICE_TRIALS / DICE_BATCH + 1];
    size_t calls;
};

static bool watch_progress(const struct ump_progress *progress, void *data)
{
    struct watch *watch = data;

    require(watch->calls < COUNT_OF(watch->seen), "too many calls");
    assert_int_equal(count_finished(watch->ensemble), progress->finished);
    watch->seen[watch->calls++] = *progress;
    return true;
}

CASE(the_handler_sees_the_start_each_batch_and_the_end)
{
    struct ump_ensemble *ensemble = make_dice(dice_config(), DICE_CAST);
    struct watch watch = { .ensemble = ensemble };
    struct ump_run_config run = saving(watch_progress, &watch);

    save_a_part(dice_config(), DICE_CAST);
    run.checkpoint_seconds = INFINITY;
    assert_ok(ump_ensemble_run_with(ensemble, &run));
    assert_int_equal(watch.calls, (DICE_TRIALS - PART) / DICE_BATCH + 1);
    assert_true(watch.seen[0].rate == 0 && watch.seen[0].seconds_left < 0);
    for (size_t i = 0; i < watch.calls; i++) {
        const struct ump_progress *seen = &watch.seen[i];

        assert_int_equal(seen->finished, PART + i * DICE_BATCH);
        assert_int_equal(seen->resumed, PART);
        assert_int_equal(seen->last, i + 1 == watch.calls);
        assert_int_equal(seen->saved, seen->last ? DICE_TRIALS : PART);
        if (i)
            assert_float_equal(seen->rate * seen->seconds_left, DICE_TRIALS - seen->finished, 1e-3);
    }
    ump_ensemble_destroy(ensemble);

    watch = (struct watch){ .ensemble = ensemble = make_dice(dice_config(), DICE_CAST) };
    run.checkpoint = NULL;
    run.progress_seconds = INFINITY;
    assert_ok(ump_ensemble_run_with(ensemble, &run));
    assert_int_equal(watch.calls, 2);
    ump_ensemble_destroy(ensemble);
}

static bool dawdle(const struct ump_progress *progress, void *data)
{
    if (progress->finished == PART && !progress->last)
        usleep(550000);
    return stop_after(progress, data);
}

/* What a slow run writes to stderr, when that is `file`. */
static struct image watch_stderr(int file, int reader, bool bar)
{
    struct ump_run_config run = saving(dawdle, &(uint64_t){ PART + DICE_BATCH });
    const int usual = dup(STDERR_FILENO);
    struct image shown = { 0 };

    run.checkpoint = NULL;
    run.bar = bar;
    dup2(file, STDERR_FILENO);

    const ump_status status = run_usual(run);

    fputs("$", stderr);
    dup2(usual, STDERR_FILENO);
    close(usual);
    assert_status(status, UMP_ERR_STOPPED);
    while (!strchr(shown.data, '$'))
        assert_int_equal(read(reader, shown.data + shown.size++, 1), 1);
    return shown;
}

CASE(only_a_terminal_gets_the_bar)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY);
    int ends[2] = { -1, -1 };

    if (master < 0 || grantpt(master) || unlockpt(master))
        skip();

    const int terminal = open(ptsname(master), O_WRONLY | O_NOCTTY);

    assert_int_equal(setenv("TERM", "xterm", 1) || pipe(ends), 0);

    const struct image shown = watch_stderr(terminal, master, true);

    assert_non_null(strstr(shown.data, ".] 30.0% of 1k trials, "));
    assert_non_null(strstr(shown.data, " left\033[K\r\r\033[K"));
    assert_string_equal(watch_stderr(terminal, master, false).data, "$");
    assert_string_equal(watch_stderr(ends[1], ends[0], true).data, "$");
    assert_int_equal(close(terminal) || close(master) || close(ends[0]) || close(ends[1]), 0);
}

static struct image sample(const char *name)
{
    const char *root = getenv("top_srcdir");
    char path[PATH_MAX];

    /* make check sets the variable. The default suits a build folder inside the checkout. */
    snprintf(path, sizeof path, "%s/tests/ensemble/%s.ck", root ? root : "..", name);
    return image_of(path);
}

static int read_version_1(void **state)
{
    (void)state;
    version_1 = sample("version-1");
    version_1_edges = sample("version-1-edges");
    version_1_rounded = sample("version-1-rounded");
    version_1_rare = sample("version-1-rare");
    return setenv("UMPOOL_BACKEND", "host", 1);
}

CASE_FILE("resume", ALWAYS(a_stopped_run_resumes_and_a_finished_one_runs_nothing),
          ALWAYS(overflows_from_before_the_stop_are_reported),
          ALWAYS(an_ensemble_goes_on_from_where_it_is),
          ALWAYS(a_failed_run_saves_the_batches_before_the_failure), ALWAYS(signals_save_and_stop),
          ALWAYS(signals_that_the_program_ignores_are_left_alone),
          ALWAYS(a_killed_run_resumes_from_its_last_save),
          ALWAYS(a_signal_kills_if_it_is_repeated_later_or_not_caught),
          ALWAYS(other_parameters_are_refused_with_the_cause),
          ALWAYS(another_version_of_the_trial_is_refused), ALWAYS(another_start_pool_is_refused),
          ALWAYS(padding_is_no_parameter), ALWAYS(a_checkpoint_in_use_is_refused),
          ALWAYS(a_damaged_checkpoint_is_refused_and_kept), ALWAYS(an_empty_file_starts_afresh),
          ALWAYS(bad_configs_are_refused_before_any_trial),
          ALWAYS(a_failed_save_stops_the_run_and_the_one_before_survives),
          ALWAYS(a_version_1_file_resumes), ALWAYS(a_digest_of_the_sources_names_the_code),
          ALWAYS(unrounded_reals_resume), ALWAYS(what_version_1_rounded_runs_again),
          ALWAYS(rounding_that_the_first_trials_hide_is_found_later),
          ALWAYS(the_handler_sees_the_start_each_batch_and_the_end),
          ALWAYS(only_a_terminal_gets_the_bar))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = set_up,
                                 .tear_down = remove_folder,
                                 .set_up_once = read_version_1 };

    return run_suite(&suite, argc, argv);
}
