/* Declares malloc in the way that STYLE picks, has a member called free, and passes free on. */
#include "../witness.h"
#include <stdio.h>

#if STYLE == 1
char *malloc();
#elif STYLE == 2
extern void *malloc(unsigned);
#endif
void free();

struct owner {
    void (*free)();
    long *data;
};

static void dispose(data, how) long *data;
void (*how)();
{
    how(data);
}

int main()
{
    struct owner owner;
    long i, sum = 0;

    owner.free = free;
    for (i = 0; i < 1000; i++) {
        owner.data = on_heap((long *)malloc(sizeof(long)));
        *owner.data = i;
        sum += *owner.data;
        if (i % 2)
            owner.free(owner.data);
        else
            dispose(owner.data, free);
    }
    printf("%ld %d\n", sum, owner.free == free);
    return 0;
}
