/* What main.c and the subcommands share. */
#pragma once

#include "base/util.h"
#include <stdbool.h>

#define EXIT_USAGE 2

struct command {
    const char *name, *summary;
    const char *arguments; /* for the usage line; NULL if it takes none */
    const char *help;
    /* `words` follow the name, lack the common options, and end with NULL. Gives the exit status.
     */
    int (*run)(char **words, bool json);
};

extern const struct command info_command, doctor_command, tune_command, inspect_command;

/* Says what is wrong with the command line, and returns EXIT_USAGE. */
int usage_error(const char *format, ...) UMP_PRINTF(1, 2);
