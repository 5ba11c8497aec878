/* Gives its blocks to the library of prebuilt.c, and never calls free itself. */
#include "../witness.h"
#include <stdio.h>
#include <string.h>

char *library_copy(const char *text);
char *library_grow(char *text, size_t size);
void library_free(void *block);

int main(void)
{
    char *ours = on_heap(library_grow(strdup("ours"), 100000));
    char *theirs = off_heap(library_grow(library_copy("theirs"), 100000));

    printf("%s %s\n", ours, theirs);
    library_free(ours);
    library_free(theirs);
    library_free(NULL);
    return 0;
}
