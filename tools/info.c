/* umpool info: the machine and the options, as a program would find them. */
#include "tools/command.h"
#include "tools/output.h"
#include "tools/survey.h"
#include <stdlib.h>

static int run(char **words, bool json)
{
    const struct survey *survey = survey_take();
    bool clean = survey_is_clean(survey, NULL);

    (void)words;
    if (json) {
        ump_json_open(&json_out, NULL, '{');
        ump_json_bool(&json_out, "ok", clean);
        survey_write_json(survey);
        ump_json_close(&json_out, '}');
    } else {
        survey_print(survey, true);
        if (!clean)
            puts("\nThere are errors above. A bad option stops a program from creating pools;\n"
                 "the rest of this report is as if it were unset.");
    }
    return clean ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command info_command = {
    .name = "info",
    .summary = "show the GPUs, the back end that a pool would get, and the options",
    .help = "Shows each GPU and what it supports, the back end that a new pool would get and why,\n"
            "and every UMPOOL_* option with its value and origin. The exit status is 1 if an\n"
            "option is bad or a GPU cannot be asked.\n",
    .run = run,
};
