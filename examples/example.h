/* What the examples share: calls that end the program with a message if they fail. */
#pragma once

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <umpool.h>

#define EXIT_USAGE 2

/* The library has logged the details by now, unless UMPOOL_LOG is off. */
static inline void must(ump_status status, const char *what)
{
    if (status != UMP_OK)
        errx(EXIT_FAILURE, "cannot %s: %s", what, ump_status_string(status));
}

static inline void *resize_array(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array)
        errx(EXIT_FAILURE, "out of memory");
    return array;
}

static inline uint64_t parse_between(const char *name, const char *text, uint64_t min, uint64_t max)
{
    char *end;

    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    /* strtoull would take a sign, and wrap a negative number. */
    if (*text < '0' || *text > '9' || *end || errno || count < min || count > max)
        errx(EXIT_USAGE, "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
             name, min, max, text);
    return count;
}

static inline uint64_t parse_count(const char *name, const char *text, uint64_t max)
{
    return parse_between(name, text, 0, max);
}

/* The exit status of a program that has printed its results: a full disk may show only now. */
static inline int close_output(void)
{
    if (ferror(stdout) || fclose(stdout) != 0)
        err(EXIT_FAILURE, "cannot write the output");
    return EXIT_SUCCESS;
}

/* Ends the program if it was asked for help, or given more than `most` arguments. */
static inline void answer_help(int argc, char **argv, const char *usage, int most)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            fputs(usage, stdout);
            exit(close_output());
        }
    }
    if (argc - 1 > most)
        errx(EXIT_USAGE, "too many arguments; try --help");
}
