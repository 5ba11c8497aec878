/*
 * How every C test is declared and run. A file defines its cases with CASE and ends with CASE_FILE.
 * A program's main describes its settings in a struct suite, and each case runs in each of them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A suite fills in the members that its cases need. */
struct setting {
    char name[64];
    const char *machine; /* a profile of the double, or "" */
    const char *backend, *policy;
    const char *chunk;
    bool limited;
    unsigned index; /* counts the settings, so that they can share out work that is slow */
    uint64_t seed;
};

struct test_case {
    const char *name; /* has no slash */
    void (*run)(const struct setting *setting);
    bool (*applies)(const struct setting *setting); /* NULL for always */
    const void *row;                                /* see case_row */
};

#define CASE(name) static void name(const struct setting *setting __attribute__((unused)))

/* clang-format off */
#define ALWAYS(name) { #name, name, NULL, NULL }
#define ONLY_IF(applies, name) { #name, name, applies, NULL }
/* clang-format on */

#define CASE_FILE(topic, ...)                                    \
    __attribute__((constructor)) static void add_file(void)      \
    {                                                            \
        static const struct test_case cases[] = { __VA_ARGS__ }; \
        suite_add(topic, cases, sizeof cases / sizeof cases[0]); \
    }

/* Keeps the pointers. Call it directly to make a case of each row of a table. */
void suite_add(const char *topic, const struct test_case *added, size_t count);

/* The row of the running case. */
const void *case_row(void);

/* Ends the program if there is no such case. */
const struct test_case *case_named(const char *name);

bool uses_backend(const struct setting *setting, const char *backend);
bool on_host(const struct setting *setting);
bool on_mirror(const struct setting *setting);
bool on_managed(const struct setting *setting);
bool on_mirror_or_managed(const struct setting *setting);

/* Every member may be left out. */
struct suite {
    const struct setting *settings; /* NULL for one, called "default" */
    size_t setting_count;

    /* Whether a back end is here. All that needs one that is not counts as a single skip. */
    bool (*offers)(const char *backend);

    /* Takes the place of a plain call of the case. */
    void (*run)(const struct test_case *test_case, const struct setting *setting);

    /* CMocka's fixtures: around each case, and before the first. They get no state. */
    int (*set_up)(void **state), (*tear_down)(void **state), (*set_up_once)(void **state);
};

/*
 * Runs the tests, which are called SETTING/TOPIC/CASE, and returns the exit status. `suite` may be
 * NULL. The command line is [PATTERN [SKIP-PATTERN]], with * and ? as wildcards.
 */
int run_suite(const struct suite *chosen, int argc, char **argv);

#ifdef __cplusplus
}
#endif
