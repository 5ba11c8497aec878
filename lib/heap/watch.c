#include "heap/watch.h"

#include "base/util.h"

#include <pthread.h>

#define MIN_RED_ZONE 32
#define MAX_RED_ZONE 2048
#define QUARANTINE_BLOCKS 65536
#define QUARANTINE_BYTES (16 * UMP_MIB)

bool ump_watching;

static struct {
    struct {
        void *block;
        size_t capacity;
    } ring[QUARANTINE_BLOCKS];
    size_t first, count, bytes;
} waiting;
static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;

void ump_watch_start(void)
{
    ump_watching = ump_sanitizer_is_present();
}

void ump_watch_add_region(const struct ump_heap_region *region)
{
    ump_sanitizer_add_root(region->start, region->bytes, region);
    ump_sanitizer_forbid(region->start, region->bytes);
}

void ump_watch_remove_region(const struct ump_heap_region *region)
{
    ump_sanitizer_remove_root(region->start, region->bytes);
    ump_sanitizer_define(region->start, region->bytes);
}

size_t ump_watch_padded(size_t size)
{
    const size_t red_zone = ump_clamp(size / 8, MIN_RED_ZONE, MAX_RED_ZONE);

    return size > SIZE_MAX - red_zone ? SIZE_MAX : size + red_zone;
}

/* The tool has the only record, so search it for the end. */
size_t ump_watch_size(const void *block, size_t capacity)
{
    size_t low = 0, high = capacity;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (ump_sanitizer_allows((const char *)block + middle))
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
