/* Copies umpool-env.7 from stdin to stdout, with its entries written anew from the option table. */
#include <stdio.h>
#include <string.h>
#include <umpool.h>

#define FIRST_MARK ".\\\" From here"
#define LAST_MARK ".\\\" Up to here"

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

int main(void)
{
    char line[256];
    bool between_marks = false, written = false;

    while (fgets(line, sizeof line, stdin)) {
        if (between_marks && !strncmp(line, LAST_MARK, strlen(LAST_MARK))) {
            print_entries();
            between_marks = false;
            written = true;
        }
        if (!between_marks)
            fputs(line, stdout);
        between_marks |= !strncmp(line, FIRST_MARK, strlen(FIRST_MARK));
    }
    if (!written)
        fputs("the page lacks the comments that mark its entries\n", stderr);
    return !written || fflush(stdout) || ferror(stdout);
}
