/*
 * Each thread's stacks of free blocks, which it uses without locks, and the slabs that it owns.
 * When a thread exits, others draw on its slabs, and the next new thread takes them over.
 */
#pragma once

#include "heap/slabs.h"
#include "os/threads.h"

struct ump_stack {
    struct ump_block *top, *bottom, *limit;
    _Atomic uint64_t allocations; /* written by one thread only */
};

struct ump_cache {
    struct ump_stack stacks[UMP_CLASSES];
    _Alignas(64) struct ump_owner owner;
    atomic_bool abandoned;
    struct ump_cache *next;
    struct ump_block room[];
};

/*
 * The fast paths find the cache in a table, by a hash of the thread's address. Thread-local storage
 * would cost a call here, and its quick model would keep dlopen from loading this library. A thread
 * has no seat if another took it first, or if a tool is watching. The front seat needs no hash, and
 * goes to the first thread that finds it empty: in most programs, the one that allocates most.
 */
#define UMP_SEAT_BITS 12

struct ump_seat {
    _Atomic uintptr_t thread;
    struct ump_cache *cache;
};

extern __attribute__((visibility("hidden"))) struct ump_seat ump_seats[1 + (1 << UMP_SEAT_BITS)];

static inline struct ump_seat *ump_hashed_seat(void)
{
    const uint32_t hash = (uint32_t)(ump_this_thread() >> 12) * 0x9e3779b1u;

    return ump_seats + 1 + (hash >> (32 - UMP_SEAT_BITS));
}

static inline bool ump_seat_is_mine(const struct ump_seat *seat)
{
    return atomic_load_explicit(&seat->thread, memory_order_relaxed) == ump_this_thread();
}

/* NULL if this thread has none. */
static inline struct ump_seat *ump_my_seat(void)
{
    if (__builtin_expect(ump_seat_is_mine(ump_seats), 1))
        return ump_seats;
    return ump_seat_is_mine(ump_hashed_seat()) ? ump_hashed_seat() : NULL;
}

/*
 * Loads come before stores, here and in free: where speculative store bypass is disabled, as in
 * many virtual machines, a load waits for the address of every earlier store.
 */
static inline struct ump_block ump_stack_pop(struct ump_stack *stack)
{
    struct ump_block *const top = stack->top - 1;
    const struct ump_block block = *top;
    const uint64_t before = atomic_load_explicit(&stack->allocations, memory_order_relaxed);

    stack->top = top;
    atomic_store_explicit(&stack->allocations, before + 1, memory_order_relaxed);
    return block;
}

/* Sets the allocator up, if that is not done. */
void ump_caches_start(void);

/* The slow paths, which leave the block's state alone. The address is NULL if out of memory. */
struct ump_block ump_cache_take(unsigned size_class);
void ump_cache_give(unsigned size_class, struct ump_block block);

void ump_count_large_allocation(void);
