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

/*
 * Reads the options after argv[0], and leaves optind at the first word that it did not take. With
 * no command it stops at the subcommand's name, and with one at "--".
 */
static int parse(int argc, char **argv, const struct command *command, struct flags *flags)
{
    enum {
        HELP = 'h',
        VERSION_ONLY = 256,
        JSON,
        COMMON = 3
    };
    struct option options[COMMON + MAX_COMMAND_OPTIONS + 1] = {
        { "help", no_argument, NULL, HELP },
        { "version", no_argument, NULL, VERSION_ONLY },
        { "json", no_argument, NULL, JSON },
    };
    const struct option *own = command ? command->options : NULL;
    int status = 0;

    for (size_t i = 0; own && i < MAX_COMMAND_OPTIONS && own[i].name; i++)
        options[COMMON + i] = own[i];
    for (optind = 0; !status;) {
        const char *word = argv[optind ? optind : 1];
        const int option = getopt_long(argc, argv, command ? "-:h" : "+:h", options, NULL);

        if (option == -1)
            break;
        if (option == HELP)
            flags->help = true;
        else if (option == VERSION_ONLY)
            flags->version = true;
        else if (option == JSON)
            flags->json = true;
        else if (!command)
            status = usage_error("there is no option %s", quoted(word));
        else if (option == '?' || !command->take)
            status = usage_error("%s does not take %s", command->name, quoted(word));
        else if (option == ':') /* its value is missing */
            status = command->take(optopt, "");
        else
            status = command->take(option, optarg);
    }
    return status;
}

static int dispatch(int argc, char **argv)
{
    struct flags flags = { 0 };
    const struct command *command = NULL;

    if (parse(argc, argv, NULL, &flags))
        return EXIT_USAGE;
    argc -= optind;
    argv += optind;
    for (size_t i = 0; *argv && commands[i]; i++)
        if (!strcmp(*argv, commands[i]->name))
            command = commands[i];
    if (*argv && !command)
        return usage_error("there is no subcommand %s", quoted(*argv));
    if (command && parse(argc, argv, command, &flags))
        return EXIT_USAGE;
    if (flags.help)
        return print_help(command);
    if (flags.version)
        return print_version(flags.json);
    if (!command)
        return usage_error("a subcommand is needed");
    if (argv[optind] && !command->arguments)
        return usage_error("%s does not take %s", command->name, quoted(argv[optind]));
    return command->run(argv + optind, flags.json);
}

int main(int argc, char **argv)
{
    /* A pipe must not take the number of a closed stream, and children must be waited for. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            die("cannot open /dev/null");
    signal(SIGCHLD, SIG_DFL);
    json_out = (struct ump_json){ .file = stdout, .digits = 9 };

    int status = argc ? dispatch(argc, argv) : EXIT_USAGE;

    if (fflush(stdout) || ferror(stdout))
        die("cannot write the output");
    return status;
}
