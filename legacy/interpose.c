/*
 * The process's free, realloc and malloc_usable_size, so that libc and prebuilt libraries can be
 * given heap blocks. There is no malloc here: their own memory, and CUDA's, stays ordinary.
 */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <umpool/heap.h>

enum function {
    FREE,
    REALLOC,
    USABLE_SIZE,
    FUNCTIONS
};

static const char *const names[FUNCTIONS] = { "free", "realloc", "malloc_usable_size" };
static void *_Atomic found[FUNCTIONS];

/* Volatile, because glibc declares that dlsym never calls back. Other TLS models may allocate. */
static _Thread_local volatile bool searching __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) static void search(void)
{
    int error = errno;

    if (searching)
        return;
    searching = true;
    for (int i = 0; i < FUNCTIONS; i++)
        atomic_store_explicit(&found[i], dlsym(RTLD_NEXT, names[i]), memory_order_relaxed);
    searching = false;
    errno = error;
}

/* The definition that ours hides. NULL only in a call from the dlsym that is looking for it. */
static void *hidden(enum function function)
{
    if (!atomic_load_explicit(&found[function], memory_order_relaxed))
        search();
    return atomic_load_explicit(&found[function], memory_order_relaxed);
}

/* dlsym clears dlerror(), so search before the program can have an error waiting there. */
__attribute__((constructor)) static void search_early(void)
{
    hidden(FREE);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

UMP_API void free(void *block)
{
    if (ump_heap_owns(block)) {
        ump_free(block);
        return;
    }

    void (*next)(void *) = hidden(FREE);

    /* dlsym frees an old error message, which the call that brought us here may be freeing too. */
    if (next)
        next(block);
}

UMP_API void *realloc(void *block, size_t size)
{
    if (ump_heap_owns(block))
        return ump_realloc(block, size);

    void *(*next)(void *, size_t) = hidden(REALLOC);

    if (next)
        return next(block, size);
    errno = ENOMEM;
    return NULL;
}

UMP_API size_t malloc_usable_size(void *block)
{
    if (ump_heap_owns(block))
        return ump_usable_size(block);

    size_t (*next)(void *) = hidden(USABLE_SIZE);

    return next ? next(block) : 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
