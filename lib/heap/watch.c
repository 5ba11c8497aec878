#include "heap/watch.h"

#include "platform/util.h"

#include <pthread.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_GET_VBITS(address, bits, bytes) ((void)(address), (void)(bits), 0)
#define VALGRIND_MAKE_MEM_NOACCESS(start, bytes) 0
#define VALGRIND_MAKE_MEM_DEFINED(start, bytes) 0
#define VALGRIND_MALLOCLIKE_BLOCK(block, size, red_zone, zeroed) (void)(zeroed)
#define VALGRIND_FREELIKE_BLOCK(block, red_zone) (void)0
#endif

#define MIN_RED_ZONE 32
#define MAX_RED_ZONE 2048
#define QUARANTINE_BLOCKS 65536
#define QUARANTINE_BYTES (16 * UMP_MIB)

/* Weak, so that they are found in an instrumented program although this library is not one. */
#define FROM_TOOL __attribute__((weak, visibility("default")))
FROM_TOOL void __asan_poison_memory_region(const volatile void *start, size_t bytes);
FROM_TOOL void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
FROM_TOOL int __asan_address_is_poisoned(const volatile void *address);
FROM_TOOL void __lsan_ignore_object(const void *object);
FROM_TOOL void __lsan_register_root_region(const void *start, size_t bytes);
FROM_TOOL void __lsan_unregister_root_region(const void *start, size_t bytes);

bool ump_watching;

static struct {
    struct {
        void *block;
        size_t capacity;
    } ring[QUARANTINE_BLOCKS];
    size_t first, count, bytes;
} waiting;
static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;

/* False too if there is no tool, or it is one of Valgrind's that does not check memory. */
static bool in_bounds(const char *address)
{
    char bits;

    if (__asan_address_is_poisoned)
        return !__asan_address_is_poisoned(address);
    return VALGRIND_GET_VBITS(address, &bits, 1) == 1;
}

void ump_watch_start(void)
{
    static const char probe = 1;

    ump_watching = __asan_address_is_poisoned || in_bounds(&probe);
}

void ump_watch_add_region(const struct ump_heap_region *region)
{
    /* Or the region's record, and what is reachable only from the heap, would be called leaks. */
    if (__lsan_ignore_object)
        __lsan_ignore_object(region);
    if (__lsan_register_root_region)
        __lsan_register_root_region(region->start, region->bytes);
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(region->start, region->bytes);
    (void)VALGRIND_MAKE_MEM_NOACCESS(region->start, region->bytes);
}

void ump_watch_remove_region(const struct ump_heap_region *region)
{
    if (__lsan_unregister_root_region)
        __lsan_unregister_root_region(region->start, region->bytes);
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(region->start, region->bytes);
    (void)VALGRIND_MAKE_MEM_DEFINED(region->start, region->bytes);
}

size_t ump_watch_padded(size_t size)
{
    const size_t red_zone = ump_clamp(size / 8, MIN_RED_ZONE, MAX_RED_ZONE);

    return size > SIZE_MAX - red_zone ? SIZE_MAX : size + red_zone;
}

void ump_watch_allocated(void *block, size_t size, bool zeroed)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(block, size);
    VALGRIND_MALLOCLIKE_BLOCK(block, size, 0, zeroed);
}

void ump_watch_freed(void *block, size_t capacity)
{
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(block, capacity);
    VALGRIND_FREELIKE_BLOCK(block, 0);
}

/* The tool has the only record, so search it for the end. */
size_t ump_watch_size(const void *block, size_t capacity)
{
    size_t low = 0, high = capacity;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (in_bounds((const char *)block + middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ump_quarantine_lock(void)
{
    pthread_mutex_lock(&waiting_lock);
}

void ump_quarantine_unlock(void)
{
    pthread_mutex_unlock(&waiting_lock);
}

void ump_quarantine(void *block, size_t capacity, void (*recycle)(void *block))
{
    size_t last;

    ump_quarantine_lock();
    while (waiting.count == QUARANTINE_BLOCKS || waiting.bytes > QUARANTINE_BYTES) {
        void *oldest = waiting.ring[waiting.first].block;

        waiting.bytes -= waiting.ring[waiting.first].capacity;
        waiting.first = (waiting.first + 1) % QUARANTINE_BLOCKS;
        waiting.count--;
        ump_quarantine_unlock();
        recycle(oldest);
        ump_quarantine_lock();
    }
    last = (waiting.first + waiting.count++) % QUARANTINE_BLOCKS;
    waiting.ring[last].block = block;
    waiting.ring[last].capacity = capacity;
    waiting.bytes += capacity;
    ump_quarantine_unlock();
}
