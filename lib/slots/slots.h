/*
 * Which slots of a pool are live, and which to hand out next.
 *
 * `live` has a bit for each slot, and a set bit is a live node, always. Only it goes to the GPU.
 * Each thread allocates from a run of words through a cursor. A bit of taken[0] says that its word
 * was given to a cursor and has had no free since; a bit of a higher level, that 64 below it are
 * set. Those bits are set only under `lock` and cleared by any free, so a search under the lock
 * misses no free slot except in other cursors' runs, which it then shares.
 */
#pragma once

#include <pthread.h>
#include <umpool/base.h>

#define UMP_SLOT_LEVELS 4
#define UMP_CURSORS 256

/* The next word in the low half and the run's end in the high. A cache line each. */
struct ump_cursor {
    _Alignas(64) uint64_t run;
};

struct ump_slots {
    uint32_t *live;
    struct ump_cursor *cursors;
    uint64_t *taken[UMP_SLOT_LEVELS];
    uint32_t levels, max_nodes, last_word, last_mask;

    _Alignas(64) pthread_mutex_t lock;
    uint32_t taken_words[UMP_SLOT_LEVELS];
    uint32_t longest_run, cursors_used;
    uint32_t mark; /* no word from here on has been given out */
    size_t private_bytes;
};

size_t ump_slots_bitmap_bytes(uint32_t max_nodes);

/* `live` is zeroed memory of that size, which the caller owns. False if out of memory. */
bool ump_slots_init(struct ump_slots *slots, uint32_t *live, uint32_t max_nodes, size_t stride);
void ump_slots_release(struct ump_slots *slots);

/* These are for any number of threads at once. Taking gives UMP_NIL, or false, when full. */
ump_ref ump_slots_take_slow(struct ump_slots *slots);
bool ump_slots_take_many(struct ump_slots *slots, size_t count, ump_ref *refs);
void ump_slots_reopen(struct ump_slots *slots, uint32_t word, uint32_t level);
uint32_t ump_slots_used(struct ump_slots *slots); /* the highest live ref plus 1, or 0 */
uint64_t ump_slots_count(struct ump_slots *slots);

/* These need the slots to themselves. */
void ump_slots_clear(struct ump_slots *slots);
uint32_t ump_slots_trim(struct ump_slots *slots); /* as ump_slots_used; makes the next one quick */

/* 0 until the thread first allocates. */
extern _Thread_local uint32_t ump_thread_number __attribute__((tls_model("initial-exec")));

static inline struct ump_cursor *ump_own_cursor(struct ump_slots *slots)
{
    return &slots->cursors[ump_thread_number % UMP_CURSORS];
}

/* Slot 0, and slots past the last, are never live and never vacant. */
static inline uint32_t ump_slots_vacant(const struct ump_slots *slots, uint32_t word)
{
    uint32_t vacant = ~__atomic_load_n(&slots->live[word], __ATOMIC_SEQ_CST) & (word ? ~0u : ~1u);

    return word == slots->last_word ? vacant & slots->last_mask : vacant;
}

static inline ump_ref ump_slots_take(struct ump_slots *slots)
{
    uint64_t run = __atomic_load_n(&ump_own_cursor(slots)->run, __ATOMIC_RELAXED);
    uint32_t word = (uint32_t)run, vacant = word < run >> 32 ? ump_slots_vacant(slots, word) : 0;

    if (vacant) {
        uint32_t bit = (uint32_t)__builtin_ctz(vacant), mask = 1u << bit;

        if (!(__atomic_fetch_or(&slots->live[word], mask, __ATOMIC_SEQ_CST) & mask))
            return word * 32 + bit;
    }
    return ump_slots_take_slow(slots);
}

static inline bool ump_slots_is_live(const struct ump_slots *slots, ump_ref ref)
{
    return ref <= slots->max_nodes &&
           (__atomic_load_n(&slots->live[ref / 32], __ATOMIC_RELAXED) >> ref % 32 & 1);
}

/* False, with nothing changed, if `ref` is not live. */
static inline bool ump_slots_give(struct ump_slots *slots, ump_ref ref)
{
    uint32_t word = ref / 32, mask = 1u << ref % 32;

    if (ref > slots->max_nodes ||
        !(__atomic_fetch_and(&slots->live[word], ~mask, __ATOMIC_SEQ_CST) & mask))
        return false;
    /* Every level is looked at: another free may have cleared the lower ones and then stalled. */
    for (uint32_t level = 0, index = word; level < slots->levels; level++, index /= 64) {
        if (__atomic_load_n(&slots->taken[level][index / 64], __ATOMIC_SEQ_CST) >> index % 64 & 1) {
            ump_slots_reopen(slots, index, level);
            break;
        }
    }
    return true;
}
