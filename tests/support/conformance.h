/*
 * The conformance suite: every case runs in every setting, and must give the same results in all.
 * To add a file of cases, end it with CASE_FILE and list it in conformance_sources in Makefile.inc.
 */
#pragma once

#include "tests/support/fixture.h"
#include "tests/support/random.h"

/* UMPOOL_DEVICE_LIMIT, in the settings that have one. */
#define DEVICE_LIMIT (1024 * 1024)

struct setting {
    const char *machine; /* a profile of the double, or "" */
    const char *backend, *policy;
    const char *chunk;
    bool limited;
    unsigned index; /* counts the settings, so that they can share out work that is slow */
    uint64_t seed;
};

struct test_case {
    const char *name;
    void (*run)(const struct setting *setting);
    bool (*applies)(const struct setting *setting); /* NULL for always */
};

/* A case needs no clean-up: the suite destroys the pools from pool_open. */
#define CASE(name) static void name(const struct setting *setting __attribute__((unused)))

/* clang-format off */
#define ALWAYS(name) { #name, name, NULL }
#define ONLY_IF(applies, name) { #name, name, applies }
/* clang-format on */

#define CASE_FILE(topic, ...)                                    \
    __attribute__((constructor)) static void add_file(void)      \
    {                                                            \
        static const struct test_case cases[] = { __VA_ARGS__ }; \
        suite_add(topic, cases, sizeof cases / sizeof cases[0]); \
    }

void suite_add(const char *topic, const struct test_case *cases, size_t count);

bool uses_backend(const struct setting *setting, const char *backend);
bool uses_policy(const struct setting *setting, const char *policy);

/* Kernels run as compiled for a GPU, which they do not on the double. */
static inline bool on_real_gpu(const struct setting *setting)
{
    return !*setting->machine && !uses_backend(setting, "host");
}

/* There is a GPU, and DEVICE_LIMIT applies. */
bool memory_is_short(const struct setting *setting);

/* Zeroed memory that lasts until the case ends. For the main thread. */
void *scratch(size_t count, size_t size);
