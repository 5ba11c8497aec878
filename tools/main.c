/* The umpool command: the common options, and the table of subcommands. */
#include "tools/command.h"
#include "tools/output.h"
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <umpool.h>
#include <unistd.h>

static const struct command *const commands[] = { &info_command, &doctor_command, &tune_command,
                                                  &inspect_command, NULL };

struct flags {
    bool help, version, json;
};

int usage_error(const char *format, ...)
{
    va_list arguments;

    fputs("umpool: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("\nTry 'umpool --help'.\n", stderr);
    return EXIT_USAGE;
}

static int print_help(const struct command *command)
{
    if (command) {
        printf("usage: umpool %s [--json]%s%s\n\n%s", command->name, command->arguments ? " " : "",
               command->arguments ? command->arguments : "", command->help);
        return EXIT_SUCCESS;
    }
    puts("usage: umpool [--json] SUBCOMMAND [ARGUMENT...]\n");
    for (size_t i = 0; commands[i]; i++)
        printf("  %-10s  %s\n", commands[i]->name, commands[i]->summary);
    puts("\nBefore or after the subcommand:\n"
         "  --json      print one JSON object in place of text\n"
         "  -h, --help  describe umpool, or the subcommand\n"
         "  --version   print the library's release");
    return EXIT_SUCCESS;
}

static int print_version(bool json)
{
    if (json) {
        ump_json_open(&json_out, NULL, '{');
        ump_json_string(&json_out, "version", ump_version());
        ump_json_close(&json_out, '}');
    } else {
        printf("umpool %s\n", ump_version());
    }
    return EXIT_SUCCESS;
}

/* Removes the common options from `words`. What follows "--" belongs to another program. */
static struct flags take_flags(char **words)
{
    struct flags flags = { 0 };
    char **kept = words;

    for (; *words && strcmp(*words, "--"); words++) {
        if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
            flags.help = true;
        else if (!strcmp(*words, "--version"))
            flags.version = true;
        else if (!strcmp(*words, "--json"))
            flags.json = true;
        else
            *kept++ = *words;
    }
    while (*words)
        *kept++ = *words++;
    *kept = NULL;
    return flags;
}

static int dispatch(char **words)
{
    struct flags flags = take_flags(words);
    const struct command *command = NULL;

    for (size_t i = 0; *words && commands[i]; i++)
        if (!strcmp(*words, commands[i]->name))
            command = commands[i];
    if (*words && !command)
        return usage_error("there is no %s %s", **words == '-' ? "option" : "subcommand",
                           quoted(*words));
    if (flags.help)
        return print_help(command);
    if (flags.version)
        return print_version(flags.json);
    if (!command)
        return usage_error("a subcommand is needed");
    if (words[1] && !command->arguments)
        return usage_error("%s does not take %s", command->name, quoted(words[1]));
    return command->run(words + 1, flags.json);
}

int main(int argc, char **argv)
{
    /* A pipe must not take the number of a closed stream, and children must be waited for. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            die("cannot open /dev/null");
    signal(SIGCHLD, SIG_DFL);
    json_out = (struct ump_json){ .file = stdout, .digits = 9 };

    int status = dispatch(argv + (argc > 0));

    if (fflush(stdout) || ferror(stdout))
        die("cannot write the output");
    return status;
}
