/*
 * A map, a scan and a sort, against Thrust over a device_vector: with the nodes on the GPU, and
 * then from a list on the host and back. Thrust's malloc list stays in address order, and its
 * buffer is page-locked and kept, both of which favour it.
 */
#include "bench/chain.h"
#include "bench/groups.h"
#include "bench/peers_bare.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

struct list_bead {
    struct bead bead;
    struct list_bead *next;
};

struct ours {
    struct chain *chain;
    enum flat_work work;
    uint32_t round;
};

struct theirs {
    struct list_bead *head;
    struct twin buffer; /* only its host side is used */
    struct flat *flat;
    enum flat_work work;
    uint32_t round;
};

static void work_on_pool(struct ours *o)
{
    if (o->work == FLAT_MAP)
        must(draw_keys(o->chain->pool, ++o->round));
    else if (o->work == FLAT_SCAN)
        must(ump_scan(o->chain->order, UMP_INCLUSIVE, UMP_SUM, UMP_FIELD(struct bead, amount),
                      UMP_FIELD(struct bead, balance)));
    else
        must(ump_order_sort(o->chain->order, UMP_FIELD(struct bead, key), UMP_ASCENDING));
}

static double time_pool(void *state)
{
    struct ours *o = state;

    if (o->work == FLAT_SORT) {
        must(draw_keys(o->chain->pool, ++o->round));
        chain_rank(o->chain);
    }

    const double start = now();

    work_on_pool(o);
    must(ump_wait());
    return now() - start;
}

/* The host may have relinked the list, so it is ranked again, as flattening does for Thrust. */
static double time_pool_from_host(void *state)
{
    struct ours *o = state;
    struct ump_view view;

    if (o->work == FLAT_SORT)
        must(draw_keys(o->chain->pool, ++o->round));
    must(ump_host_view(o->chain->pool, UMP_READ_WRITE, &view));

    const double start = now();

    if (o->work != FLAT_MAP)
        chain_rank(o->chain);
    work_on_pool(o);
    must(ump_host_view(o->chain->pool, UMP_READ_WRITE, &view));
    return now() - start;
}

static double time_vector(void *state)
{
    struct theirs *t = state;

    if (t->work == FLAT_SORT)
        CUDA(flat_run(t->flat, FLAT_MAP, ++t->round));

    const double start = now();

    CUDA(flat_run(t->flat, t->work, t->work == FLAT_MAP ? ++t->round : 0));
    return now() - start;
}

static void flatten(struct theirs *t)
{
    struct bead *next = t->buffer.host;

    for (const struct list_bead *node = t->head; node; node = node->next)
        *next++ = node->bead;
    CUDA(cudaMemcpy(flat_beads(t->flat), t->buffer.host, t->buffer.bytes, cudaMemcpyHostToDevice));
}

static void fetch(struct theirs *t)
{
    CUDA(cudaMemcpy(t->buffer.host, flat_beads(t->flat), t->buffer.bytes, cudaMemcpyDeviceToHost));
}

static double time_vector_from_list(void *state)
{
    struct theirs *t = state;
    const struct bead *next = t->buffer.host;
    double seconds = -now();

    flatten(t);
    seconds += now();
    seconds += time_vector(t);
    seconds -= now();
    fetch(t);
    for (struct list_bead *node = t->head; node; node = node->next)
        node->bead = *next++;
    return seconds + now();
}

static struct theirs theirs_create(size_t count)
{
    struct theirs t = { .buffer = twin_create_blank(count, sizeof(struct bead)) };
    struct list_bead **end = &t.head;

    malloc_trim(0);
    for (uint32_t i = 0; i < count; i++) {
        *end = must_malloc(sizeof **end);
        **end = (struct list_bead){ .bead = { .position = i, .amount = amount_at(i) } };
        end = &(*end)->next;
    }
    CUDA(flat_create(count, &t.flat));
    flatten(&t);
    return t;
}

static void theirs_destroy(struct theirs *t)
{
    for (struct list_bead *node = t->head, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    malloc_trim(0);
    flat_destroy(t->flat);
    twin_destroy(&t->buffer);
}

/* No two keys are equal, so keys that rise show that none is missing. */
static void check_beads_after(enum flat_work work, const struct bead *beads, size_t count,
                              uint32_t round)
{
    size_t wrong = 0;

#pragma omp parallel for reduction(+ : wrong)
    for (size_t i = 0; i < count; i++)
        wrong += beads[i].key != key_at(beads[i].position, round) ||
                 (work == FLAT_SCAN && beads[i].balance != (float)((i + 1) % 4)) ||
                 (work == FLAT_SORT && i && beads[i].key <= beads[i - 1].key);
    if (wrong)
        fail("wrong result: %zu of %zu nodes in the comparison with Thrust", wrong, count);
}

static void check(struct ours *o, struct theirs *t)
{
    struct ump_view view;

    fetch(t);
    check_beads_after(t->work, t->buffer.host, t->buffer.count, t->round);
    if (o->work == FLAT_SORT) {
        chain_check(o->chain, CHECK_KEYS);
        return;
    }
    must(ump_host_view(o->chain->pool, UMP_READ, &view));
    check_beads_after(o->work, ump_view_at(view, 1), o->chain->count, o->round);
}

static void run_work(struct ours *o, struct theirs *t, enum flat_work work, const char *what)
{
    struct contestant all[] = {
        { .run = time_pool, .state = o },
        { .name = "Thrust, already flat", .run = time_vector, .state = t },
        { .run = time_pool_from_host, .state = o },
        { .name = "Thrust, with flattening", .run = time_vector_from_list, .state = t },
    };
    char name[64];

    o->work = t->work = work;
    race(all, 2, LEARNING_TURNS, settings.repeats);
    check(o, t);
    race(&all[2], 1, LEARNING_TURNS, (settings.repeats + 1) / 2);
    race(&all[3], 1, 0, (settings.repeats + 2) / 3);
    check(o, t);
    snprintf(name, sizeof name, "%s, on the GPU", what);
    report_times(name, settings.backend, &all[0], &all[1], NO_BAR);
    snprintf(name, sizeof name, "%s, from the host and back", what);
    report_times(name, settings.backend, &all[2], &all[3], NO_BAR);
}

void group_thrust(void)
{
    struct ours ours = { .chain = chain_create(settings.nodes, false) };
    struct theirs theirs = theirs_create(settings.nodes);

    chain_rank(ours.chain);
    run_work(&ours, &theirs, FLAT_MAP, "map");
    run_work(&ours, &theirs, FLAT_SCAN, "scan");
    run_work(&ours, &theirs, FLAT_SORT, "sort");
    theirs_destroy(&theirs);
    chain_destroy(ours.chain);
}
