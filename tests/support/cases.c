/* It calls nothing of umpool, so that the double's own tests can link it. */
#include "cases.h"

#include <err.h>
#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MAX_CASES 512

struct test {
    char name[200];
    const struct setting *setting;
    const struct test_case *test_case;
};

static struct {
    const char *topic;
    const struct test_case *test_case;
} cases[MAX_CASES];
static size_t case_count;

static struct suite suite;
static const char *pattern = "*", *skip_pattern = "";
static const struct test_case *running;

static struct test *tests;
static size_t test_count;
static bool tests_left_out;

void suite_add(const char *topic, const struct test_case *added, size_t count)
{
    for (size_t i = 0; i < count; i++, case_count++) {
        if (case_count == MAX_CASES)
            errx(1, "raise MAX_CASES");
        cases[case_count].topic = topic;
        cases[case_count].test_case = &added[i];
    }
}

const void *case_row(void)
{
    return running->row;
}

const struct test_case *case_named(const char *name)
{
    for (size_t i = 0; i < case_count; i++)
        if (!strcmp(cases[i].test_case->name, name))
            return cases[i].test_case;
    errx(2, "no case is called %s", name);
}

bool uses_backend(const struct setting *setting, const char *backend)
{
    return !strcmp(setting->backend, backend);
}

bool on_host(const struct setting *setting)
{
    return uses_backend(setting, "host");
}

bool on_mirror(const struct setting *setting)
{
    return uses_backend(setting, "mirror");
}

bool on_managed(const struct setting *setting)
{
    return uses_backend(setting, "managed");
}

bool on_mirror_or_managed(const struct setting *setting)
{
    return on_mirror(setting) || on_managed(setting);
}

static void run_case(void **state)
{
    const struct test *test = *state;

    running = test->test_case;
    if (suite.run)
        suite.run(running, test->setting);
    else
        running->run(test->setting);
}

static void skip_test(void **state)
{
    (void)state;
    skip();
}

/* Asking may start CUDA, so neighbouring settings of one back end share the answer. */
static bool is_offered(const struct setting *setting)
{
    static const char *asked;
    static bool answer;

    if (!suite.offers)
        return true;
    if (!asked || !uses_backend(setting, asked))
        answer = suite.offers(asked = setting->backend);
    return answer;
}

static void add_tests(const struct setting *setting)
{
    for (size_t i = 0; i < case_count; i++) {
        const struct test_case *test_case = cases[i].test_case;
        struct test *test = &tests[test_count];

        if (test_case->applies && !test_case->applies(setting))
            continue;
        *test = (struct test){ .setting = setting, .test_case = test_case };
        snprintf(test->name, sizeof test->name, "%s/%s/%s", setting->name, cases[i].topic,
                 test_case->name);
        if (fnmatch(pattern, test->name, 0) || !fnmatch(skip_pattern, test->name, 0))
            continue;
        if (is_offered(setting))
            test_count++;
        else
            tests_left_out = true;
    }
}

int run_suite(const struct suite *chosen, int argc, char **argv)
{
    static const struct setting only = { .name = "default" };

    if (argc > 3 || (argc > 1 && argv[1][0] == '-'))
        errx(2, "usage: %s [PATTERN [SKIP-PATTERN]]", argv[0]);
    if (argc > 1)
        pattern = argv[1];
    if (argc > 2)
        skip_pattern = argv[2];
    if (chosen)
        suite = *chosen;
    if (!suite.settings) {
        suite.settings = &only;
        suite.setting_count = 1;
    }

    const size_t most = suite.setting_count * case_count + 1;
    struct CMUnitTest *units = calloc(most, sizeof *units);
    size_t count = 0;

    tests = calloc(most, sizeof *tests);
    if (!tests || !units)
        errx(1, "out of memory");
    for (size_t i = 0; i < suite.setting_count; i++)
        add_tests(&suite.settings[i]);
    for (; count < test_count; count++)
        units[count] = (struct CMUnitTest){ tests[count].name, run_case, suite.set_up,
                                            suite.tear_down, &tests[count] };
    if (tests_left_out)
        units[count++] = (struct CMUnitTest){ .name = "needs a GPU or a back end that is not here",
                                              .test_func = skip_test };
    if (!count)
        errx(2, "no test matches '%s'", pattern);

    const int failures = _cmocka_run_group_tests("tests", units, count, suite.set_up_once, NULL);

    free(units);
    free(tests);
    return failures != 0;
}
