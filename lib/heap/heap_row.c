#include "heap/heap_row.h"

#include "heap/steering.h"
#include "heap/tracts.h"
#include "memory/runtime.h"
#include <inttypes.h>
#include <stdlib.h>
#include <umpool/detail/hooks.h>

static uint64_t (*_Atomic counter)(void);
static atomic_bool relinked;

static void print_memory(void)
{
    size_t managed = 0, mapped = 0, ordinary = 0;

    for (const struct ump_tract *tract = ump_tracts_visit(); tract; tract = tract->next)
        *(tract->kind == UMP_TRACT_MANAGED ? &managed
          : ump_tract_is_reachable(tract)  ? &mapped
                                           : &ordinary) += ump_tract_used(tract);
    ump_tracts_end_visit();
    fprintf(stderr, "    in use: %s managed, %s mapped, %s ordinary\n", ump_size_text(managed).text,
            ump_size_text(mapped).text, ump_size_text(ordinary).text);
}

static void print_heap(void)
{
    const struct ump_site *site = ump_site_peek();
    uint64_t allocations = counter ? counter() : 0;

    if (!allocations && !relinked)
        return;

    struct ump_stats stats = ump_steering_stats();

    stats.backend = site ? site->backend->name : "none";
    stats.backend_reason = site ? site->reason : "the heap needed none";
    ump_report_row(&stats, stats.mapped_launches
                               ? "kernels read mapped memory across the bus, whatever the policy; "
                                 "import a list that many launches use into a pool"
                               : NULL);
    print_memory();
    fprintf(stderr, "    heap: %" PRIu64 " allocations, %" PRIu64 " launches seen\n", allocations,
            stats.launches);
    if (!allocations)
        fputs("    warning: the heap saw no allocations; compile every file with the flags of "
              "umpool-legacy\n",
              stderr);
    if (!stats.launches)
        fputs("    warning: the heap saw no launches; it sees only those in files that were "
              "compiled with the flags of umpool-legacy\n",
              stderr);
}

void ump_heap_set_counter(uint64_t (*count_allocations)(void))
{
    counter = count_allocations;
    ump_report_set_footer(print_heap);
}

void ump_heap_announce_(void)
{
    struct ump_runtime *runtime;

    relinked = true;

    /* The runtime prints at exit. Starting it makes no CUDA call, and it logs its own failure. */
    if (getenv("UMPOOL_STATS") || getenv("UMPOOL_TRACE"))
        (void)ump_runtime_get(&runtime);
}

bool ump_heap_is_relinked(void)
{
    return relinked;
}
