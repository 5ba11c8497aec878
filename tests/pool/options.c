/* Values from the environment, and policies of the application's own. */
#include "api.h"

#include <stdio.h>
#include <string.h>

CASE(unknown_option_values)
{
    static const struct {
        const char *name, *value, *advice;
    } bad[] = {
        { "UMPOOL_POLICY", "fastest", "read-mostly" },
        { "UMPOOL_POLICY", "stream,cells=fastest", "read-mostly" },
        { "UMPOOL_BACKEND", "abacus", "mirror" },
        { "UMPOOL_LOG", "shout", "debug" },
        { "UMPOOL_CHUNK", "plenty", "plenty" },
        { "UMPOOL_DEVICE_LIMIT", "-1G", "-1G" },
        { "UMPOOL_RESERVE", "99999999999999999999G", "99999999999999999999G" },
        { "UMPOOL_CHECK", "maybe", "maybe" },
    };
    const struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct ump_pool *pool;

        fixture_begin("host");
        set_option(bad[i].name, bad[i].value);
        assert_refused(ump_pool_create(&config, &pool), UMP_ERR_OPTION, bad[i].name, bad[i].advice);
        assert_null(pool);
        fixture_end();
    }
}

CASE(the_environment_overrides_code_and_can_name_a_pool)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);

    config.policy = "demand";
    assert_string_equal(stats_of(pool_open(config, "cells")).policy, "demand");
    fixture_end();

    set_option("UMPOOL_POLICY", " Zero_Copy , cells=resident");
    assert_string_equal(stats_of(pool_open(config, "cells")).policy, "resident");
    assert_string_equal(stats_of(pool_open(config, "others")).policy, "zero-copy");
}

static void move_all(const struct ump_facts *facts, struct ump_plan *plan)
{
    (void)facts;
    plan->move = UMP_MOVE_ALL;
}

static void like_stream(const struct ump_facts *facts, struct ump_plan *plan)
{
    ump_policy_find("stream")(facts, plan);
}

static size_t count_policies(void)
{
    size_t count = 0;

    while (ump_policy_name(count))
        count++;
    return count;
}

CASE(the_built_in_policies)
{
    static const char *const names[] = { "auto",        "demand",    "prefetch", "resident",
                                         "read-mostly", "zero-copy", "stream" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t listed = 0;

        assert_non_null(ump_policy_find(names[i]));
        for (size_t j = 0; j < COUNT_OF(names); j++)
            listed += !strcmp(ump_policy_name(j), names[i]);
        assert_int_equal(listed, 1);
    }
    assert_null(ump_policy_find("fastest"));
}

CASE(a_registered_policy_outlasts_shutdown)
{
    const size_t before = count_policies();
    char name[] = "my-own";

    assert_ok(ump_policy_register(name, move_all));
    assert_ok(ump_policy_register(name, move_all));
    memset(name, 'x', sizeof name - 1);
    assert_int_equal(count_policies(), before + 1);
    assert_string_equal(ump_policy_name(before), "my-own");
    assert_ok(ump_shutdown());

    assert_true(ump_policy_find("my-own") == move_all);
    set_option("UMPOOL_POLICY", "MY_OWN");
    assert_string_equal(stats_of(open_cells(0, false)).policy, "my-own");
}

CASE(bad_registrations)
{
    static const char *const names[] = {
        NULL,          "",      "two words",
        "a,b",         "a=b",   "stream",
        "Read_Mostly", "taken", "a-name-of-thirty-two-characters-",
    };
    size_t before;

    assert_ok(ump_policy_register("taken", like_stream));
    assert_ok(ump_policy_register("a-name-of-thirty-one-characters", like_stream));
    before = count_policies();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_refused(ump_policy_register(names[i], move_all), UMP_ERR_INVALID, "policy", "");
    assert_refused(ump_policy_register("nothing", NULL), UMP_ERR_INVALID, "policy", "");
    assert_int_equal(count_policies(), before);
    assert_true(ump_policy_find("taken") == like_stream);
}

CASE(the_headers_and_the_library_are_of_one_release)
{
    char release[32];

    snprintf(release, sizeof release, "%d.%d.%d", UMP_VERSION_MAJOR, UMP_VERSION_MINOR,
             UMP_VERSION_PATCH);
    assert_string_equal(ump_version(), release);
}

CASE(questions_without_a_place_for_the_answer)
{
    struct ump_pool *pool = open_cells(0, false);

    assert_refused(ump_get_system(NULL), UMP_ERR_INVALID, "ump_get_system: ", "NULL");
    assert_refused(ump_get_device(0, NULL), UMP_ERR_INVALID, "ump_get_device: ", "NULL");
    assert_refused(ump_pool_stats(pool, NULL), UMP_ERR_INVALID, "ump_pool_stats: ", "NULL");
    assert_refused(ump_pool_advice(pool, NULL), UMP_ERR_INVALID, "ump_pool_advice: ", "NULL");
}

CASE_FILE("options", ALWAYS(the_headers_and_the_library_are_of_one_release),
          ALWAYS(questions_without_a_place_for_the_answer), ALWAYS(unknown_option_values),
          ALWAYS(the_environment_overrides_code_and_can_name_a_pool), ALWAYS(the_built_in_policies),
          ALWAYS(a_registered_policy_outlasts_shutdown), ALWAYS(bad_registrations))
