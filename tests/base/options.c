/* The table of UMPOOL_* variables. */
#include "base/options.h"

#include "memory/registry.h"
#include "tests/support/check.h"
#include "tests/support/messages.h"
#include <string.h>

#define MIB ((uint64_t)1 << 20)

static struct ump_options options;

/* Reads an environment that holds these variables alone. */
#define READ(...) read_from((const char *[]){ __VA_ARGS__, NULL })

static ump_status read_from(const char **variables)
{
    const char *format = getenv("CMOCKA_MESSAGE_OUTPUT");
    char kept[32];

    /* CMocka looks that one up each time it prints. */
    snprintf(kept, sizeof kept, "%s", format ? format : "STDOUT");
    clearenv();
    assert_int_equal(setenv("CMOCKA_MESSAGE_OUTPUT", kept, 1), 0);
    ump_options_release(&options);
    for (; *variables; variables += 2)
        assert_int_equal(setenv(variables[0], variables[1], 1), 0);
    record_messages();
    return ump_options_read(&options);
}

static void assert_defaults(void)
{
    assert_true(!options.policy && !options.backend && !options.trace);
    assert_true(!options.oversubscribe && !options.check && !options.stats);
    assert_int_equal(ump_options_device(&options, "any"), UMP_CURRENT_DEVICE);
    assert_int_equal(options.numa, UMP_NUMA_AUTO);
    assert_int_equal(options.chunk, 8 * MIB);
    assert_int_equal(options.reserve, 4096 * MIB);
    assert_int_equal(options.device_limit, 0);
    assert_int_equal(options.log, UMP_LOG_WARN);
    assert_int_equal(count_messages("\n"), 0);
}

CASE(an_empty_value_means_unset)
{
    struct ump_option_info info;
    size_t index = 0;

    assert_ok(READ("OTHER", "1"));
    assert_defaults();
    for (; ump_options_describe(index, &info); index++) {
        assert_ok(READ(info.name, ""));
        assert_defaults();
        assert_ok(READ(info.name, " \t\r\n"));
        assert_defaults();
        assert_true(ump_options_describe(index, &info) && !info.from_environment);
        assert_string_equal(info.value, info.default_value);
    }
    assert_int_equal(index, 14);
}

CASE(each_option_reaches_its_own_field)
{
    struct ump_option_info info;

    assert_ok(READ("UMPOOL_POLICY", " stream ", "UMPOOL_BACKEND", "Host", "UMPOOL_DEVICE", " 3\r",
                   "UMPOOL_CHUNK", "1M", "UMPOOL_DEVICE_LIMIT", "2M", "UMPOOL_RESERVE", "3M",
                   "UMPOOL_NUMA", "5", "UMPOOL_TRACE", "My Trace_1.json", "UMPOOL_LOG", "DeBuG",
                   "UMPOOL_OVERSUBSCRIBE", "1", "UMPOOL_CHECK", "0", "UMPOOL_STATS", "0",
                   "UMPOOL_ACCEPT_CODE", "0123456789abcdef", "UMPOOL_BLOCK", "8K"));
    assert_int_equal(options.block, 8192);
    assert_string_equal(options.policy, "stream");
    assert_string_equal(options.backend, "Host");
    assert_string_equal(options.trace, "My Trace_1.json");
    assert_int_equal(ump_options_device(&options, "any"), 3);
    assert_true(options.numa == 5 && options.log == UMP_LOG_DEBUG);
    assert_true(options.chunk == MIB && options.device_limit == 2 * MIB);
    assert_int_equal(options.reserve, 3 * MIB);
    assert_true(options.oversubscribe && !options.check && !options.stats);
    for (size_t i = 0; ump_options_describe(i, &info); i++) {
        assert_true(info.from_environment);
        assert_string_equal(info.value, getenv(info.name));
    }
    assert_ok(READ("UMPOOL_NUMA", " OFF", "UMPOOL_LOG", "Warning"));
    assert_true(options.numa == UMP_NUMA_OFF && options.log == UMP_LOG_WARN);
}

CASE(switches)
{
    static const char *const pairs[][2] = {
        { "1", "0" }, { "ON", "Off" }, { " yes", "NO " }, { "True", "\tfalse\n" }
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_ok(READ("UMPOOL_CHECK", pairs[i][0], "UMPOOL_STATS", pairs[i][1]));
        assert_true(options.check && !options.stats);
        assert_ok(READ("UMPOOL_CHECK", pairs[i][1], "UMPOOL_STATS", pairs[i][0]));
        assert_true(!options.check && options.stats);
    }
}

CASE(sizes)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } rows[] = {
        { "4096", 4096 },        { "4096B", 4096 },      { "4k", 4096 },
        { "64M", 64 * MIB },     { "64MiB", 64 * MIB },  { "64mb", 64 * MIB },
        { " 64 Mi ", 64 * MIB }, { "1.5g", 1536 * MIB }, { ".5G", 512 * MIB },
        { "2T", MIB * MIB * 2 }, { "010M", 10 * MIB },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_ok(READ("UMPOOL_DEVICE_LIMIT", rows[i].text));
        assert_int_equal(options.device_limit, rows[i].bytes);
    }
}

CASE(a_bad_value_lists_the_good_ones)
{
    static const struct {
        const char *name, *good, *bad[12];
    } rows[] = {
        { "UMPOOL_CHUNK",
          "64M, 64MiB or 1.5g",
          { "4095", "-1M", "1,5G", "1.2.3M", "8192.5", "64X", "64MM", "0x1000", "1e9", "6 4M",
            "99999999999T" } },
        { "UMPOOL_STATS", "1, on, yes, true, 0, off, no or false", { "2", "maybe", "o n" } },
        { "UMPOOL_LOG", "off, error, warn, info or debug", { "loud", "%s%n" } },
        { "UMPOOL_NUMA", "auto, off or", { "near", "-1", "1.0" } },
        { "UMPOOL_DEVICE",
          "device number",
          { "-1", "0,1", "zones=", "0,zones=gpu1", ",", "2147483648", "18446744073709551616" } },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (const char *const *bad = rows[i].bad; *bad; bad++) {
            require(READ(rows[i].name, *bad) == UMP_ERR_OPTION, "%s took '%s'", rows[i].name, *bad);
            assert_int_equal(count_messages("\n"), 1);
            assert_true(count_messages(rows[i].name) && count_messages(*bad));
            assert_int_equal(count_messages(rows[i].good), 1);
        }
    }
}

CASE(an_unknown_name_gets_one_warning)
{
    static const char *const rows[][2] = {
        { "UMPOOL_POLICI", "did you mean UMPOOL_POLICY?" },
        { "UMPOOL_STAT", "did you mean UMPOOL_STATS?" },
        { "UMPOOL_DEVICELIMIT", "did you mean UMPOOL_DEVICE_LIMIT?" },
        { "UMPOOL_BACK_END", "did you mean UMPOOL_BACKEND?" },
        { "UMPOOL_TARCE", "did you mean UMPOOL_TRACE?" },
        { "umpool_check", "did you mean UMPOOL_CHECK?" },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_ok(READ(rows[i][0], "1", "UMPOOL_CHUNK", "1M", "UMPOOLS", "1", "UMPOOL_GONE", ""));
        assert_int_equal(count_messages("\n"), 1);
        assert_true(count_messages("warn: ") && count_messages(rows[i][0]));
        assert_int_equal(count_messages(rows[i][1]), 1);
        assert_false(options.check);
    }
    assert_ok(READ("UMPOOL_STAT", "1", "UMPOOL_LOG", "error"));
    assert_int_equal(count_messages("\n"), 0);
}

/* The program itself asks for demand. */
static ump_status choose(const char *rules, const char *pool, const char **name)
{
    ump_policy_function decide;

    return ump_registry_choose(rules, pool, "demand", &decide, name);
}

CASE(rules_by_pool)
{
    static const struct {
        const char *rules, *pool, *policy;
    } rows[] = {
        { NULL, "zones", "demand" },
        { " Read_MOSTLY ", "zones", "read-mostly" },
        { "stream,zones=resident", "zones", "resident" },
        { "zones=resident,stream", "zones", "resident" },
        { "stream,zones=resident", "zone", "stream" },
        { "edges=resident", "zones", "demand" },
        { " , In_Edges = ZERO_copy ,, ", "in-edges", "zero-copy" },
        { "zones=stream,zones=auto", "zones", "auto" },
        { "stream,zones=", "zones", "stream" },
        { "n=4=prefetch", "n=4", "prefetch" },
        { "my zones=prefetch", "my zones", "prefetch" },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *name;

        assert_ok(choose(rows[i].rules, rows[i].pool, &name));
        assert_string_equal(name, rows[i].policy);
    }
}

CASE(a_bad_policy_lists_them_all)
{
    static const char *const rules[] = { "fastest", "stream,edges=fastest" };
    const char *name;

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        assert_status(choose(rules[i], "zones", &name), UMP_ERR_OPTION);
        assert_int_equal(count_in(ump_last_message(), "'fastest'"), 1);
        for (size_t j = 0; ump_policy_name(j); j++)
            assert_int_equal(count_in(ump_last_message(), ump_policy_name(j)), 1);
    }
}

CASE_FILE("options", ALWAYS(an_empty_value_means_unset), ALWAYS(each_option_reaches_its_own_field),
          ALWAYS(switches), ALWAYS(sizes), ALWAYS(a_bad_value_lists_the_good_ones),
          ALWAYS(an_unknown_name_gets_one_warning), ALWAYS(rules_by_pool),
          ALWAYS(a_bad_policy_lists_them_all))

int main(int argc, char **argv)
{
    return run_suite(NULL, argc, argv);
}
