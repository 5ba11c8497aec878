/* Defines things that libc has since named, and picks its own feature macros. */
#undef _GNU_SOURCE
#define _POSIX_C_SOURCE 1
#include "../witness.h"
#include <stdio.h>
#include <string.h>

void *malloc();

static struct cell {
    struct cell *next;
    char *text;
} * first;

int getline(char *line, int limit)
{
    return fgets(line, limit, stdin) ? (int)strlen(line) : 0;
}

char *strdup(const char *text)
{
    return strcpy(malloc(strlen(text) + 1), text);
}

/* Called before it is defined, as from another file. */
struct cell *valloc(char *text, struct cell *next);

int main(void)
{
    char line[40];

    while (getline(line, sizeof line))
        first = valloc(line, first);
    for (; first; first = first->next)
        puts(first->text);
    return 0;
}

struct cell *valloc(char *text, struct cell *next)
{
    struct cell *cell = on_heap(malloc(sizeof *cell));

    cell->text = on_heap(strdup(text));
    cell->next = next;
    return cell;
}
