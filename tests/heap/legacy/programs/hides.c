/* Has functions named like libc's, which the libraries then call in place of those. */
#include "../witness.h"

int puts();
char *malloc();
void free();

#define OWN(name)                            \
    int name()                               \
    {                                        \
        return puts("the program's " #name); \
    }

/* clang-format off */
OWN(access) OWN(bind) OWN(clock) OWN(close) OWN(connect) OWN(error) OWN(getline) OWN(index)
OWN(kill) OWN(link) OWN(listen) OWN(open) OWN(pipe) OWN(poll) OWN(raise) OWN(random) OWN(read)
OWN(remove) OWN(select) OWN(send) OWN(sleep) OWN(stat) OWN(time) OWN(unlink) OWN(write)

int main()
/* clang-format on */
{
    char *small = on_heap(malloc(24L)), *large = on_heap(malloc(50000000L));

    free(small);
    free(large);
    return time() < 0;
}
