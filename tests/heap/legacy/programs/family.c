/* Prints the result and errno of every member of the family, in good cases and bad. */
#define _GNU_SOURCE 1
#include "../witness.h"
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define SHOW(call, alignment) (errno = 0, show(#call, call, alignment))

/* Volatile, so that the compiler cannot answer for the allocator. */
static volatile size_t most = (size_t)-1, none = 0, odd = 48;
static void *volatile nothing;

static void show(const char *call, void *block, size_t alignment)
{
    if (block)
        printf("%s: off by %lu\n", call, (unsigned long)on_heap(block) % alignment);
    else
        printf("%s: NULL, errno %d\n", call, errno);
    errno = EDOM;
    free(block);
    printf("free kept errno: %d\n", errno == EDOM);
}

static void show_posix(size_t alignment, size_t size)
{
    void *block = &block;
    int error = posix_memalign(&block, alignment, size);

    printf("posix_memalign: %d, untouched %d\n", error, block == &block);
    if (!error)
        show("its block", block, alignment);
}

static void show_zeroing(size_t size)
{
    char *block = on_heap(malloc(size));
    size_t i, set = 0;

    on_heap(memset(block, 1, malloc_usable_size(block)));
    printf("usable: %d\n", malloc_usable_size(block) >= size);
    free(block);
    block = malloc(size); /* gcc makes a calloc of these two */
    memset(block, 0, size);
    on_heap(block);
    for (i = 0; i < size; i++)
        set += block[i];
    printf("%lu bytes set\n", (unsigned long)set);
    free(block);
}

int main(void)
{
    size_t size, page = getpagesize();
    char *text = on_heap(strdup("still here")), unended[3] = { 'a', 'b', 'c' };

    for (size = 1; size < 20000000; size = size * 7 + 1) {
        SHOW(malloc(size), 16);
        SHOW(calloc(size, 2), 16);
        SHOW(realloc(nothing, size), 16);
        SHOW(reallocarray(on_heap(malloc(5)), size, 2), 16);
        SHOW(valloc(size), page);
        show_zeroing(size);
    }
    for (size = 1; size <= 1 << 23; size *= 2) {
        SHOW(memalign(size, 100), size < 16 ? 16 : size);
        SHOW(aligned_alloc(size, size), size < 16 ? 16 : size);
        show_posix(size, 100);
    }
    SHOW(malloc(none), 16);
    SHOW(calloc(none, most), 16);
    SHOW(realloc(nothing, none), 16);
    SHOW(realloc(on_heap(malloc(8)), none), 16);
    SHOW(memalign(none, 8), 16);
    SHOW(memalign(odd, 8), 64);
    SHOW(aligned_alloc(odd, 96), 64);
    show_posix(none, 8);
    show_posix(odd, 8);
    show_posix(64, none);

    SHOW(malloc(most), 1);
    SHOW(malloc(most / 4), 1);
    SHOW(calloc(most / 2 + 2, 2), 1);
    SHOW(realloc(text, most), 1);
    SHOW(reallocarray(text, most / 2 + 2, 2), 1);
    SHOW(memalign(most, 8), 1);
    SHOW(memalign(most / 2 + 1, 8), 1);
    SHOW(memalign(64, most), 1);
    SHOW(valloc(most), 1);
    SHOW(pvalloc(most), 1);
    show_posix(64, most);

    printf("%s, %s, %s, %s, %ls\n", text, (char *)on_heap(strndup(text, 5)),
           (char *)on_heap(strndup(text, most)), (char *)on_heap(strndup(unended, 3)),
           (wchar_t *)on_heap(wcsdup(L"wide")));
    printf("%d %lu\n", malloc_usable_size(on_heap(pvalloc(page + 1))) >= 2 * page,
           (unsigned long)malloc_usable_size(nothing));
    return 0;
}
