/*
 * usage: mistakes none|overrun|stale|moved SIZE
 * A user's program with one mistake in it, for a memory checker to find.
 */
#include <stdlib.h>
#include <string.h>
#include <umpool/heap.h>

/* Enough to pass through the quarantine, and to give regions back. */
static int use_rightly(size_t size)
{
    for (size_t done = 0; done < 40 << 20; done += size + 20000) {
        char *block = ump_calloc(size, 1);

        if (block[size - 1] || ump_usable_size(block) != size)
            return 2;
        block[size - 1] = 5;
        block = ump_realloc(block, size + 20000);
        if (block[0] || block[size - 1] != 5)
            return 2;
        block[size + 19999] = 1;
        ump_free(block);
    }
    *(void **)ump_malloc(sizeof(void *)) = malloc(1); /* reachable, so no leak */
    return 0;
}

int main(int argc, char **argv)
{
    const size_t size = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    volatile char *block;

    if (!size)
        return 2;
    if (!strcmp(argv[1], "none"))
        return use_rightly(size);
    block = ump_malloc(size);
    if (!strcmp(argv[1], "stale"))
        ump_free((void *)block);
    if (!strcmp(argv[1], "moved") && !ump_realloc((void *)block, size + 1))
        return 2;
    /* This would be its neighbour, or take its place. */
    memset(ump_malloc(size), 0, size);
    block[strcmp(argv[1], "overrun") ? 0 : size] = 1;
    return 0;
}
