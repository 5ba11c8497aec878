/*
 * usage: builder umpool|malloc NODES THREADS
 * One sample of the build group. Each thread allocates, fills and links its share of the nodes, one
 * call at a time, and then frees them. Prints the seconds, less those of the check in between.
 */
#include "harness.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_MIMALLOC
#include <mimalloc.h>
#define ALLOCATE mi_malloc
#define RELEASE mi_free
#else
#define ALLOCATE malloc
#define RELEASE free
#endif

/* Both nodes take 32 bytes. */
struct payload {
    uint64_t word[3];
};

struct pool_node {
    struct payload payload;
    ump_ref next;
};

struct heap_node {
    struct payload payload;
    struct heap_node *next;
};

/* One thread's list, of the nodes numbered from `first` up to `end`. */
struct share {
    uint64_t first, end;
    struct ump_pool *pool; /* NULL for malloc */
    struct ump_list list;
    struct heap_node *head;
};

static struct payload payload_of(uint64_t number)
{
    return (struct payload){ { number, ~number, number * 3 } };
}

static void build_in_pool(struct share *share)
{
    for (uint64_t number = share->first; number < share->end; number++) {
        const ump_ref ref = ump_alloc(share->pool);
        struct pool_node *node = UMP_AT(struct pool_node, share->pool, ref);

        if (!node)
            fail("%s", ump_last_message());
        node->payload = payload_of(number);
        if (ump_list_append(share->pool, &share->list, ref) != UMP_OK)
            fail("%s", ump_last_message());
    }
}

static void free_in_pool(struct share *share)
{
    UMP_FOREACH_SAFE (const struct pool_node, node, share->pool, &share->list)
        if (ump_free(share->pool, UMP_REF(node)) != UMP_OK)
            fail("%s", ump_last_message());
}

static void build_in_heap(struct share *share)
{
    struct heap_node **end = &share->head;

    for (uint64_t number = share->first; number < share->end; number++) {
        struct heap_node *node = ALLOCATE(sizeof *node);

        if (!node)
            fail("out of memory");
        *node = (struct heap_node){ payload_of(number), NULL };
        *end = node;
        end = &node->next;
    }
}

static void free_in_heap(struct share *share)
{
    for (struct heap_node *node = share->head, *next; node; node = next) {
        next = node->next;
        RELEASE(node);
    }
}

static void check_payload(const struct payload *payload, uint64_t number)
{
    const struct payload expected = payload_of(number);

    if (memcmp(payload, &expected, sizeof expected))
        fail("wrong result: node %llu", (unsigned long long)number);
}

/* One of the two lists is empty. */
static void check(const struct share *share)
{
    uint64_t number = share->first;

    UMP_FOREACH (const struct pool_node, node, share->pool, &share->list)
        check_payload(&node->payload, number++);
    for (const struct heap_node *node = share->head; node; node = node->next)
        check_payload(&node->payload, number++);
    if (number != share->end)
        fail("wrong result: a list has the wrong length");
}

/* The time at which all threads have got here. */
static double meet(void)
{
    double time;

#pragma omp barrier
#pragma omp single copyprivate(time)
    time = now();
    return time;
}

static double build_and_free(struct ump_pool *pool, size_t nodes)
{
    double seconds = 0;

#pragma omp parallel reduction(max : seconds)
    {
        const size_t thread = (size_t)omp_get_thread_num(), team = (size_t)omp_get_num_threads();
        struct share share = { nodes * thread / team, nodes * (thread + 1) / team, .pool = pool };
        double start = meet();

        (pool ? build_in_pool : build_in_heap)(&share);
        seconds = meet() - start;
        check(&share);
        start = meet();
        (pool ? free_in_pool : free_in_heap)(&share);
        seconds += meet() - start;
    }
    return seconds;
}

static double time_pool(size_t nodes)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct pool_node, next);
    struct ump_pool *pool;
    uint64_t left;
    double seconds = -now();

    config.backend = "host";
    if (nodes * sizeof(struct pool_node) > (size_t)2 << 30)
        config.max_nodes = nodes + nodes / 2;
    must(ump_pool_create(&config, &pool));
    seconds += now();
    seconds += build_and_free(pool, nodes);
    must(ump_pool_count(pool, &left));
    if (left)
        fail("wrong result: nodes are left in the pool");
    must(ump_pool_destroy(pool));
    return seconds;
}

int main(int argc, char **argv)
{
    size_t nodes, threads;

    if (argc != 4 || (strcmp(argv[1], "umpool") && strcmp(argv[1], "malloc")) ||
        !parse_count(argv[2], 1, UMP_MAX_NODES, &nodes) ||
        !parse_count(argv[3], 1, 65536, &threads))
        fail("usage: umpool|malloc NODES THREADS");
    omp_set_num_threads((int)threads);
    printf("%.9f\n", strcmp(argv[1], "umpool") ? build_and_free(NULL, nodes) : time_pool(nodes));
    return 0;
}
