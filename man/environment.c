/*
 * Copies umpool-env.7, or with --markdown docs/options.md, from stdin to stdout, with its entries
 * written anew from the option table.
 */
#include <stdio.h>
#include <string.h>
#include <umpool.h>

static void print_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
    puts(after);
}

static void print_entries(void)
{
    struct ump_option_info option;

    for (size_t i = 0; ump_get_option(i, &option); i++) {
        print_line(".TP\n.B ", option.name, "");
        print_line("\\&", option.help, "");
        print_line("It takes ", option.accepts, ".");
        if (*option.default_value)
            print_line("The default is \\fB", option.default_value, "\\fP.");
    }
}

static void print_table(void)
{
    struct ump_option_info option;

    puts("\n| Variable | Default | Meaning | Takes |\n|---|---|---|---|");
    for (size_t i = 0; ump_get_option(i, &option); i++)
        printf("| `%s` | %s | %s | %s |\n", option.name, option.default_value, option.help,
               option.accepts);
    putchar('\n');
}

static bool is_mark(const char *line, const char *comment, const char *mark)
{
    return !strncmp(line, comment, strlen(comment)) &&
           !strncmp(line + strlen(comment), mark, strlen(mark));
}

int main(int argc, char **argv)
{
    const bool markdown = argc > 1 && !strcmp(argv[1], "--markdown");
    const char *comment = markdown ? "<!-- " : ".\\\" ";
    char line[256];
    bool between_marks = false, written = false;

    while (fgets(line, sizeof line, stdin)) {
        if (between_marks && is_mark(line, comment, "Up to here")) {
            (markdown ? print_table : print_entries)();
            between_marks = false;
            written = true;
        }
        if (!between_marks)
            fputs(line, stdout);
        between_marks |= is_mark(line, comment, "From here");
    }
    if (!written)
        fputs("the page lacks the comments that mark its entries\n", stderr);
    return !written || fflush(stdout) || ferror(stdout);
}
