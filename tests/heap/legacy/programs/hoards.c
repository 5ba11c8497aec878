/* Never frees, and grows one block a few bytes at a time. */
#include "../witness.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define COUNT 1000000L

int main(void)
{
    long **all = NULL, i, copied = 0, sum = 0;
    struct rusage usage;

    for (i = 0; i < COUNT; i++) {
        unsigned long before = (unsigned long)all;

        all = on_heap(realloc(all, (i + 1) * sizeof *all));
        if ((unsigned long)all != before)
            copied += i;
        all[i] = on_heap(malloc(24));
        *all[i] = i;
    }
    for (i = 0; i < COUNT; i++)
        sum += *all[i];
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", sum);
    /* Moving at every page would copy each entry a thousand times. The data are 40 MB. */
    printf("linear: %d, dense: %d\n", copied < 50 * COUNT, usage.ru_maxrss < 80 * 1024);
    return 0;
}
