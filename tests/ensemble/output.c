/* The table, CSV and JSON, and the trace. */
#include "kernels.h"
#include "suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct ump_ensemble *small_run(const char *name)
{
    const struct ump_tally_config tallies[] = { { name, 0.1, 0, 2, 4 }, { .name = "unused" } };
    const struct script script = { 6, 1, true, .reals = { -1, 0.5, 0.6, 1.9, 3, NAN } };
    struct ump_ensemble_config config = config_for(UMP_TRIAL_HOST, 6, tallies, 2);
    struct ump_ensemble **ensemble = new_ensemble();

    config.seed = 7;
    assert_ok(recite(&config, script, ensemble));
    assert_refused(ump_ensemble_run(*ensemble), UMP_ERR_INVALID, "recite", "leaves out 1 of");
    return *ensemble;
}

static void assert_holds(const char *text, const char *part)
{
    require(strstr(text, part), "'%s' is not in:\n%s", part, text);
}

CASE(a_table_has_a_plot)
{
    assert_string_equal(
        text_of(small_run("x"), UMP_FORMAT_TABLE),
        "recite: 6 trials, seed 7\n\n"
        "x\n  count     5\n  rejected  1\n  mean      1\n  variance  2.305\n"
        "  min       -1\n  max       3\n\n"
        "  below 0                                 1  20.0000% ####################\n"
        "  [0.5, 1)                                2  40.0000% ####################"
        "####################\n"
        "  [1, 1.5)                                0   0.0000%\n"
        "  [1.5, 2)                                1  20.0000% ####################\n"
        "  2 and above                             1  20.0000% ####################\n\n"
        "unused\n  count     0\n");
}

CASE(csv_has_a_row_for_each_figure)
{
    assert_string_equal(
        text_of(small_run("x"), UMP_FORMAT_CSV),
        "tally,field,low,high,value\n"
        ",seed,,,7\n,trials,,,6\n,finished,,,6\n,overflowed,,,0\n"
        "x,count,,,5\nx,rejected,,,1\nx,mean,,,1\nx,variance,,,2.305\nx,min,,,-1\nx,max,,,3\n"
        "x,below,,0,1\nx,bin,0,0.5,0\nx,bin,0.5,1,2\nx,bin,1,1.5,0\nx,bin,1.5,2,1\nx,above,2,,1\n"
        "unused,count,,,0\nunused,rejected,,,0\n"
        "unused,mean,,,\nunused,variance,,,\nunused,min,,,\nunused,max,,,\n");
}

CASE(json_has_null_for_what_is_missing)
{
    const char *json = text_of(small_run("x"), UMP_FORMAT_JSON);

    assert_holds(
        json, "\"mean\": 1,\n      \"variance\": 2.305,\n      \"min\": -1,\n      \"max\": 3,\n");
    assert_holds(json, "\"edges\": [0, 0.5, 1, 1.5, 2],\n      \"counts\": [0, 2, 0, 1]\n");
    assert_holds(
        json,
        "\"mean\": null,\n      \"variance\": null,\n      \"min\": null,\n      \"max\": null\n");
}

CASE(names_stay_text)
{
    const struct ump_ensemble *ensemble = small_run("=a,\"b\"\n\033");

    assert_holds(text_of(ensemble, UMP_FORMAT_TABLE), "\n=a,\"b\"??\n");
    assert_holds(text_of(ensemble, UMP_FORMAT_CSV), "\n\"'=a,\"\"b\"\"\n\033\",count,");
    assert_holds(text_of(ensemble, UMP_FORMAT_JSON), "\"=a,\\\"b\\\"\\u000a\\u001b\"");
}

CASE(every_format_names_the_overflows)
{
    const struct ump_tally_config tally = { .name = "sum" };
    const struct ump_ensemble_config config = config_for(memory_of(setting), 3, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();

    assert_ok(rotate_beads(&config, (struct rotation){ .turns = 1 }, ensemble));
    assert_refused(ump_ensemble_run(*ensemble), UMP_ERR_FULL, "3 of 3", "(numbers 0, 1, 2)");
    assert_holds(text_of(*ensemble, UMP_FORMAT_TABLE),
                 "3 overflowed and recorded nothing: 0, 1, 2\n");
    assert_holds(text_of(*ensemble, UMP_FORMAT_CSV), ",overflowed,,,3\n,overflow,,,0\n");
    assert_holds(text_of(*ensemble, UMP_FORMAT_JSON), "\"overflows\": [0, 1, 2]");
}

CASE(a_full_disk_is_an_error)
{
    FILE *full = fopen("/dev/full", "w");

    require(full, "cannot open /dev/full");
    assert_refused(ump_ensemble_write(small_run("x"), UMP_FORMAT_CSV, full), UMP_ERR_IO, "recite",
                   "no space");
    fclose(full);
}

CASE(batches_are_in_the_trace)
{
    const struct ump_tally_config tally = { .name = "x" };
    const struct ump_ensemble_config config = config_for(memory_of(setting), 1, &tally, 1);
    struct ump_ensemble **ensemble = new_ensemble();
    char path[] = "trace-XXXXXX", text[4096] = "";
    const int file = mkstemp(path);

    require(file >= 0, "cannot make a file for the trace");
    set_option("UMPOOL_TRACE", path);
    assert_ok(recite(&config, (struct script){ 1, 1, true, .reals = { 2 } }, ensemble));
    unlink(path);
    assert_ok(ump_ensemble_run(*ensemble));
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    assert_holds(text, "\"name\":\"recite\",\"cat\":\"launch\"");
    if (memory_of(setting) != UMP_TRIAL_HOST)
        assert_holds(text, "\"name\":\"recite\",\"cat\":\"kernel\"");
}

CASE_FILE("output", ONLY_IF(on_host, a_table_has_a_plot),
          ONLY_IF(on_host, csv_has_a_row_for_each_figure),
          ONLY_IF(on_host, json_has_null_for_what_is_missing), ONLY_IF(on_host, names_stay_text),
          ONLY_IF(on_host, every_format_names_the_overflows),
          ONLY_IF(on_host, a_full_disk_is_an_error),
          ONLY_IF(in_any_memory, batches_are_in_the_trace))
