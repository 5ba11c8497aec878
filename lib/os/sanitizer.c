#include "os/sanitizer.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_GET_VBITS(address, bits, bytes) ((void)(address), (void)(bits), 0)
#define VALGRIND_MAKE_MEM_NOACCESS(start, bytes) 0
#define VALGRIND_MAKE_MEM_DEFINED(start, bytes) 0
#define VALGRIND_MAKE_MEM_UNDEFINED(start, bytes) 0
#define VALGRIND_MALLOCLIKE_BLOCK(block, size, red_zone, zeroed) (void)(zeroed)
#define VALGRIND_FREELIKE_BLOCK(block, red_zone) (void)0
#endif

/* Weak, so that they are found in an instrumented program although this library is not one. */
#define FROM_TOOL __attribute__((weak, visibility("default")))
FROM_TOOL void __asan_poison_memory_region(const volatile void *start, size_t bytes);
FROM_TOOL void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
FROM_TOOL int __asan_address_is_poisoned(const volatile void *address);
FROM_TOOL void __lsan_ignore_object(const void *object);
FROM_TOOL void __lsan_register_root_region(const void *start, size_t bytes);
FROM_TOOL void __lsan_unregister_root_region(const void *start, size_t bytes);
FROM_TOOL void __tsan_acquire(void *address);
FROM_TOOL void __tsan_release(void *address);

bool ump_sanitizer_allows(const void *address)
{
    char bits;

    if (__asan_address_is_poisoned)
        return !__asan_address_is_poisoned(address);
    return VALGRIND_GET_VBITS(address, &bits, 1) == 1;
}

/* Valgrind's other tools do not answer the probe. */
bool ump_sanitizer_is_present(void)
{
    static const char probe = 1;

    return __asan_address_is_poisoned || ump_sanitizer_allows(&probe);
}

bool ump_sanitizer_is_valgrind(void)
{
    return RUNNING_ON_VALGRIND;
}

void ump_sanitizer_forbid(const void *start, size_t bytes)
{
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(start, bytes);
    (void)VALGRIND_MAKE_MEM_NOACCESS(start, bytes);
}

static void unpoison(const void *start, size_t bytes)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(start, bytes);
}

void ump_sanitizer_define(const void *start, size_t bytes)
{
    unpoison(start, bytes);
    (void)VALGRIND_MAKE_MEM_DEFINED(start, bytes);
}

void ump_sanitizer_undefine(const void *start, size_t bytes)
{
    unpoison(start, bytes);
    (void)VALGRIND_MAKE_MEM_UNDEFINED(start, bytes);
}

void ump_sanitizer_allocated(const void *block, size_t size, bool zeroed)
{
    unpoison(block, size);
    VALGRIND_MALLOCLIKE_BLOCK(block, size, 0, zeroed);
}

void ump_sanitizer_freed(const void *block, size_t capacity)
{
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(block, capacity);
    VALGRIND_FREELIKE_BLOCK(block, 0);
}

void ump_sanitizer_add_root(const void *start, size_t bytes, const void *record)
{
    if (__lsan_ignore_object)
        __lsan_ignore_object(record);
    if (__lsan_register_root_region)
        __lsan_register_root_region(start, bytes);
}

void ump_sanitizer_remove_root(const void *start, size_t bytes)
{
    if (__lsan_unregister_root_region)
        __lsan_unregister_root_region(start, bytes);
}

void ump_sanitizer_release(void *object)
{
    if (__tsan_release)
        __tsan_release(object);
}

void ump_sanitizer_acquire(void *object)
{
    if (__tsan_acquire)
        __tsan_acquire(object);
}
