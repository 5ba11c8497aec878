/* Frees and grows what libc allocated, and gives getline a buffer of its own. */
#define _GNU_SOURCE 1
#include "../witness.h"
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void echo_line(char *line, size_t size, void *(*where)(void *))
{
    long length = (long)getline(&line, &size, stdin);

    printf("%ld %d %s", length, malloc_usable_size(line) >= size, length < 0 ? "end\n" : line);
    free(where(line));
}

int main(void)
{
    char *text, *path = realpath("/.", NULL);

    if (asprintf(&text, "%d in %s", 42, path) < 0)
        return 1;
    free(off_heap(path));
    text = (char *)off_heap(realloc(text, 1 << 20));
    text = (char *)off_heap(reallocarray(text, 10, 10));
    puts(text);
    free(text);

    echo_line(NULL, 0, off_heap);
    echo_line((char *)malloc(2), 2, on_heap);
    echo_line((char *)malloc(999), 999, on_heap);
    echo_line((char *)malloc(2), 2, on_heap);
    return 0;
}
