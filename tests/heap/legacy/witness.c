/* Compiled once as it is, for the plain builds, and once with -DRELINKED. */
#include "witness.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <umpool/heap.h>

static void *expect(void *block, bool owned)
{
#ifdef RELINKED
    static atomic_flag said = ATOMIC_FLAG_INIT;

    if (ump_heap_owns(block) != owned) {
        fprintf(stderr, "%p should be %s the heap\n", block, owned ? "on" : "off");
        _Exit(EXIT_FAILURE);
    }
    if (owned && !atomic_flag_test_and_set(&said))
        fputs("used the heap\n", stderr);
#else
    (void)owned;
#endif
    return block;
}

void *on_heap(void *block)
{
    return expect(block, true);
}

void *off_heap(void *block)
{
    return expect(block, false);
}
