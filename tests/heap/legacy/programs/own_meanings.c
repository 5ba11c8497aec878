/* Means something else by names that are redirected. -DDEFINITIONS makes it the other file. */
#ifdef DEFINITIONS

#define OWN(name, factor)                  \
    double name(double value, long offset) \
    {                                      \
        return value * (factor) + offset;  \
    }

/* clang-format off */
OWN(memalign, 2) OWN(pvalloc, 3) OWN(aligned_alloc, 4) OWN(strndup, 5) OWN(wcsdup, 6)
/* clang-format on */

#else

#include "../witness.h"

typedef double own(double value, long offset);
own memalign, pvalloc, aligned_alloc, strndup, wcsdup;
char *strdup(const char *text);
int printf(const char *format, ...);

int main(void)
{
    printf("%g %g %g %g %g\n", memalign(1.5, 1), pvalloc(1.5, 2), aligned_alloc(1.5, 3),
           strndup(1.5, 4), wcsdup(1.5, 5));
    return !on_heap(strdup("not its own"));
}

#endif
