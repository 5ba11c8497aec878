#include "heap/areas.h"

#include "base/util.h"
#include "heap/watch.h"
#include "os/pages.h"

#include <sys/sysinfo.h>

#define CACHE_LINE 64

static unsigned grade_of(size_t blocks)
{
    unsigned grade = 0;

    while ((size_t)64 << grade < blocks)
        grade++;
    return grade;
}

static size_t ledger_bytes(unsigned grade)
{
    return ump_round_up(((size_t)(8 + 64) << grade) + 1, CACHE_LINE);
}

/* Addresses enough for every unit to have had a ledger of every grade. Few are ever touched. */
static size_t record_bytes(size_t bytes, bool single)
{
    size_t per_unit = 0;

    for (unsigned grade = 0; !single && grade < UMP_LEDGER_GRADES; grade++)
        per_unit += ledger_bytes(grade);
    return ump_round_up(sizeof(struct ump_area) + CACHE_LINE + bytes / UMP_UNIT * per_unit,
                        ump_page_size());
}

/* The kernel refuses such a request from libc, but might grant it as mere addresses. */
static bool exceeds_machine(size_t bytes)
{
    struct sysinfo machine;

    return bytes > UMP_GIB && !sysinfo(&machine) &&
           bytes / machine.mem_unit > machine.totalram + machine.totalswap;
}

struct ump_area *ump_area_open(size_t bytes, bool single, bool huge)
{
    const size_t records = record_bytes(bytes, single);
    struct ump_heap_region *region;
    struct ump_area *area;

    if (exceeds_machine(bytes) || !(region = ump_heap_region_get(bytes, huge)))
        return NULL;
    if (!ump_heap_map_cover(region->start, bytes) ||
        !(area = ump_pages_reserve(records, ump_min(records, UMP_BLOCK)))) {
        ump_heap_region_put(region);
        return NULL;
    }
    *area =
        (struct ump_area){ region, region->start, bytes, single,
                           .fresh_ledgers = (char *)area + ump_round_up(sizeof *area, CACHE_LINE) };
    for (size_t offset = 0; offset < bytes; offset += UMP_UNIT) {
        struct ump_unit *unit = ump_unit_at(area->start + offset);

        unit->dirty = !region->zeroed;
        atomic_store_explicit(&unit->area, area, memory_order_release);
    }
    ump_watch_add_region(region);
    return area;
}

void ump_area_close(struct ump_area *area)
{
    /* First, since libc may be given these addresses next. */
    for (size_t offset = 0; offset < area->bytes; offset += UMP_UNIT)
        atomic_store_explicit(&ump_unit_at(area->start + offset)->area, NULL, memory_order_release);
    ump_watch_remove_region(area->region);
    ump_heap_region_put(area->region);
    ump_pages_release(area, record_bytes(area->bytes, area->single));
}

void *ump_ledger_take(struct ump_area *area, size_t blocks)
{
    const unsigned grade = grade_of(blocks);
    void *ledger = area->spare_ledgers[grade];

    if (ledger) {
        area->spare_ledgers[grade] = *(void **)ledger;
        return ledger;
    }
    ledger = area->fresh_ledgers;
    area->fresh_ledgers += ledger_bytes(grade);
    return ledger;
}

void ump_ledger_give(struct ump_area *area, size_t blocks, void *ledger)
{
    void **spares = &area->spare_ledgers[grade_of(blocks)];

    *(void **)ledger = *spares;
    *spares = ledger;
}
