/* The linker sends the library's calls here, which works under sanitizers too. */
#include "faults.h"

#include "tests/fake_cuda/double.h"
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_BLOCKS 1024
#define MOST_DESCRIPTORS 64

struct damage damage;

static struct fault fault;
static unsigned calls, reaches_refused;
static bool paused, ended;

static void *blocks[MOST_BLOCKS];
static size_t block_count, mapped_bytes;

bool fault_strikes(enum victim victim, const char *function)
{
    if (paused || ended || victim != fault.victim)
        return false;
    if (++calls == fault.n) {
        damage.function = function;
        return true;
    }
    if (!damage.function || fault.course == ONCE || fault.course == STICKY)
        return false;
    return fault.course == FOR_GOOD || victim != CUDA_CALL || !strcmp(function, damage.function);
}

static bool names(const char *function, const char *const *words)
{
    while (*words && !strstr(function, *words))
        words++;
    return *words != NULL;
}

static cudaError_t judge(const char *function)
{
    static const char *const takes[] = { "alloc", "Alloc", "Register", "Create", "Count", NULL };
    static const char *const reaches[] = { "Synchronize", "CaptureMode", NULL };
    static const char *const releases[] = { "Free", "Destroy", "Unregister", NULL };

    if (!fault_strikes(CUDA_CALL, function))
        return cudaSuccess;
    if (fault.course == STICKY)
        return cudaErrorIllegalAddress;
    damage.releases_refused += names(function, releases);
    damage.out_of_reach |=
        (names(function, reaches) || !strcmp(function, "cudaGetDevice")) && ++reaches_refused > 1;
    return names(function, takes) != fault.other_error ? cudaErrorMemoryAllocation
                                                       : cudaErrorUnknown;
}

void faults_arm(struct fault armed)
{
    fault = armed;
    damage = (struct damage){ 0 };
    calls = reaches_refused = 0;
    paused = ended = false;
    dbl_fail_if(judge);
    if (fault.victim == KERNEL)
        dbl_fault_kernel(fault.n);
}

void faults_pause(bool pause)
{
    paused = pause;
}

void faults_end(void)
{
    ended = true;
}

bool context_has_failed(void)
{
    const bool failed = cudaPeekAtLastError() == cudaErrorIllegalAddress;

    if (failed && fault.victim == KERNEL)
        damage.function = "a kernel";
    return failed;
}

struct holdings holdings_now(void)
{
    struct holdings now = { block_count, mapped_bytes, dbl_leaks(), 0 };
    struct pollfd files[MOST_DESCRIPTORS];

    for (int i = 0; i < MOST_DESCRIPTORS; i++)
        files[i] = (struct pollfd){ .fd = i };
    if (poll(files, MOST_DESCRIPTORS, 0) < 0)
        abort();
    for (int i = 0; i < MOST_DESCRIPTORS; i++)
        now.descriptors += !(files[i].revents & POLLNVAL);
    return now;
}

static bool refuses(enum victim victim, const char *function)
{
    if (dbl_is_inside() || !fault_strikes(victim, function))
        return false;
    errno = ENOMEM;
    return true;
}

static void *taken(void *block)
{
    if (block && block_count == MOST_BLOCKS)
        abort();
    if (block)
        blocks[block_count++] = block;
    return block;
}

/* Some blocks come from inside libc, and are not known here. */
static void given_back(const void *block)
{
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i] == block)
            blocks[i] = blocks[--block_count];
}

static void *moved(const void *old, void *block)
{
    if (block)
        given_back(old);
    return taken(block);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): names and lists of parameters */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name;
#define ALLOCATOR(type, name, old, parameters, arguments)                               \
    WRAP(name)                                                                          \
    type *__wrap_##name parameters                                                      \
    {                                                                                   \
        return refuses(ALLOCATION, #name) ? NULL : moved(old, __real_##name arguments); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ALLOCATOR(void, malloc, NULL, (size_t size), (size))
ALLOCATOR(void, calloc, NULL, (size_t count, size_t size), (count, size))
ALLOCATOR(void, aligned_alloc, NULL, (size_t align, size_t size), (align, size))
ALLOCATOR(void, realloc, old, (void *old, size_t size), (old, size))
ALLOCATOR(void, reallocarray, old, (void *old, size_t count, size_t size), (old, count, size))
ALLOCATOR(char, strdup, NULL, (const char *text), (text))
ALLOCATOR(char, strndup, NULL, (const char *text, size_t most), (text, most))
ALLOCATOR(FILE, fopen, NULL, (const char *path, const char *mode), (path, mode))
ALLOCATOR(FILE, open_memstream, NULL, (char **text, size_t *size), (text, size))

WRAP(asprintf)
int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    const int length = refuses(ALLOCATION, "asprintf") ? -1 : vasprintf(text, format, arguments);

    va_end(arguments);
    if (length >= 0)
        taken(*text);
    return length;
}

WRAP(free)
void __wrap_free(void *block)
{
    given_back(block);
    __real_free(block);
}

WRAP(fclose)
int __wrap_fclose(FILE *file)
{
    given_back(file);
    return __real_fclose(file);
}

static size_t whole_pages(size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);

    return (bytes + page - 1) / page * page;
}

WRAP(mmap)
void *__wrap_mmap(void *at, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (refuses(MAPPING, "mmap"))
        return MAP_FAILED;
    at = __real_mmap(at, bytes, protection, flags, file, offset);
    if (at != MAP_FAILED && !dbl_is_inside())
        mapped_bytes += whole_pages(bytes);
    return at;
}

WRAP(munmap)
int __wrap_munmap(void *at, size_t bytes)
{
    if (!dbl_is_inside())
        mapped_bytes -= whole_pages(bytes);
    return __real_munmap(at, bytes);
}

/* The library only moves pages over others, which that releases. */
void *__real_mremap(void *, size_t, size_t, int, ...);
void *__wrap_mremap(void *, size_t, size_t, int, void *);
void *__wrap_mremap(void *at, size_t bytes, size_t new_bytes, int flags, void *to)
{
    if (refuses(MAPPING, "mremap"))
        return MAP_FAILED;
    mapped_bytes -= whole_pages(bytes);
    return __real_mremap(at, bytes, new_bytes, flags, to);
}

/* Thousands of runs save a file, and none needs it to outlast the machine. */
WRAP(fsync)
int __wrap_fsync(int file)
{
    (void)file;
    return 0;
}
