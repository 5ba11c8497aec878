/* Keeps buffers off the heap: by call, and by file with prebuilt.c under -DUMP_KEEP_LIBC. */
#include "../witness.h"
#include <stdlib.h>
#include <string.h>
#include <umpool/legacy/libc.h>
#include <unistd.h>

char *library_copy(const char *text);
char *library_page(void);
void library_free(void *block);

static void send_and_free(char *text)
{
    text = off_heap(realloc(off_heap(text), 5000));
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        exit(1);
    free(text);
}

int main(void)
{
    send_and_free(library_copy("file\n"));
    send_and_free(strcpy(library_page(), "page\n"));
    send_and_free(strcpy(ump_libc_malloc(8), "malloc\n"));
    send_and_free(strcat(ump_libc_calloc(2, 4), "calloc\n"));
    send_and_free(strcpy(ump_libc_aligned_alloc(64, 64), "aligned\n"));
    library_free(on_heap(malloc(8)));
    return 0;
}
