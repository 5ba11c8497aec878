/* Zones with known contents: in a pool, in an array or in a malloc list. */
#ifndef BENCH_ZONES_H
#define BENCH_ZONES_H

#include "harness.h"
#include "kernels.h"

/* What has been done to zones, which decides what each must hold. */
struct history {
    unsigned steps, turns, touches;
};

static inline uint32_t first_energy(ump_ref ref)
{
    return ref % 1021;
}

struct motion expected_motion(ump_ref ref, struct history history);
bool motion_is_right(const struct motion *motion, ump_ref ref, struct history history);

/* Element i of an array is like the node with ref i + 1. A wrong zone ends the program. */
void array_fill(void *array, size_t count, size_t stride);
void array_check(const char *what, const void *array, size_t count, size_t stride,
                 struct history history);

/* The host's turn: it changes a few zones, so that the time is that of moving the data. */
void array_turn(struct zone *array, size_t count, struct history *history);

struct zones {
    struct ump_pool *pool;
    size_t count, live, stride; /* refs run from 1 to count */
    struct history history;
    unsigned batch; /* launches in a sample of zones_time_batch */
};

/* A pool with refs 1 to count and undefined contents. `policy` is NULL for the default. */
struct ump_pool *dense_pool(size_t count, size_t stride, const char *backend, const char *policy);

/* On the back end of the GPU cases: an empty pool, and one with refs 1 to count. */
struct ump_pool *open_pool(struct ump_pool_config config, size_t max_nodes);
struct ump_pool *full_pool(struct ump_pool_config config, size_t count);

/* Gives an empty pool refs 1 to count, and returns it. */
struct ump_pool *fill_pool(struct ump_pool *pool, size_t count);

struct zones zones_create(size_t count, size_t stride, const char *backend, const char *policy);
struct ump_stats zones_stats(const struct zones *zones);
uint64_t zones_bytes_moved(const struct zones *zones);

/* Queues launches of the map. */
void zones_advance(struct zones *zones, unsigned steps);

/* The host's turns, for 32-byte zones: one that writes, one that reads, and a sparse write. */
void zones_turn(struct zones *zones);
void zones_read(struct zones *zones);
void zones_touch(struct zones *zones);

/* Samples of a struct zones: seconds a launch in a batch; and a batch with a host turn after it. */
double zones_time_batch(void *state);
double zones_time_turn(void *state);

/* Checks every zone, and destroys the pool. */
void zones_finish(struct zones *zones);

struct list_zone {
    struct motion motion;
    struct list_zone *next;
};

/* One malloc a node, linked in address order. */
struct zone_list {
    struct list_zone *head;
    size_t count;
    struct history history;
    unsigned batch; /* walks in a sample of list_time_batch */
};

struct zone_list list_create(size_t count);

/* A sample of a struct zone_list: seconds for one thread to do the map. */
double list_time_batch(void *state);

/* Checks every zone, and frees it. */
void list_finish(struct zone_list *list);

#endif
