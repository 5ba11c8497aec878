/* What main.c and the subcommands share. */
#pragma once

#include "base/util.h"
#include <getopt.h>
#include <stdbool.h>

#define EXIT_USAGE 2

/* What getopt_long returns for a word that is not an option. */
#define OPERAND 1
#define MAX_COMMAND_OPTIONS 8

struct command {
    const char *name, *summary;
    const char *arguments; /* for the usage line; NULL if it takes none */
    const char *help;
    const struct option *options; /* its own, for getopt_long; or NULL */
    /* Gets each of those options, and each OPERAND before "--". Returns 0 or EXIT_USAGE. */
    int (*take)(int option, const char *value);
    /* `words` are those after "--", and end with NULL. Returns the exit status. */
    int (*run)(char **words, bool json);
};

extern const struct command info_command, doctor_command, tune_command, inspect_command;

/* Says what is wrong with the command line, and returns EXIT_USAGE. */
int usage_error(const char *format, ...) UMP_PRINTF(1, 2);
