/* Where pages are: population, faults, migration, eviction and the room on each card. */
#include "internal.h"

#include <string.h>
#include <sys/mman.h>

/* One instruction may need this many pages on the card at once. */
#define PAGES_TO_PROGRESS 4

static int device_of(unsigned processor)
{
    return __builtin_ctz(processor) - 1;
}

static bool several(unsigned processors)
{
    return processors & (processors - 1);
}

unsigned dbl_processor(int type, int id)
{
    if (type == DBL_NOWHERE)
        return 0;
    return type == DBL_AT_DEVICE ? DBL_GPU(id) : DBL_CPU;
}

static unsigned preferred(const struct dbl_page *page)
{
    return dbl_processor(page->preferred.type, page->preferred.id);
}

static bool duplicates(const struct dbl_page *page)
{
    return page->read_mostly && dbl.platform.concurrent;
}

/* The cards are not peers. */
static bool can_map(unsigned processor, unsigned holder)
{
    return holder == DBL_CPU || (processor == DBL_CPU && dbl.platform.coherent);
}

static void account(struct dbl_region *region, size_t index, unsigned before, unsigned after)
{
    struct dbl_counters *counters = &dbl.counters;
    struct dbl_block *block = &region->blocks[index * region->page_size / DBL_BLOCK];
    int64_t size = (int64_t)region->page_size;
    unsigned gained = after & ~before;

    counters->managed_populated_bytes += (uint64_t)(size * ((after != 0) - (before != 0)));
    if (before && (gained & DBL_CPU))
        counters->bytes_to_host += region->page_size;
    if (before && (gained & ~DBL_CPU))
        counters->bytes_to_device += region->page_size;
    for (int device = 0; device < DBL_MAX_DEVICES; device++) {
        int change = !!(after & DBL_GPU(device)) - !!(before & DBL_GPU(device));
        block->pages[device] += (uint32_t)change;
        dbl.resident_bytes[device] += (uint64_t)(change * size);
        if (change > 0)
            block->arrived[device] = ++dbl.ticks;
    }
    int change = __builtin_popcount(after & ~DBL_CPU) - __builtin_popcount(before & ~DBL_CPU);
    dbl_level_add(&counters->managed_resident_bytes, &counters->managed_resident_bytes_peak,
                  change * size);
}

void dbl_page_place(struct dbl_region *region, size_t index, unsigned copies)
{
    struct dbl_page *page = &region->pages[index];
    size_t offset = index * region->page_size;

    if (page->copies == copies)
        return;
    if (!page->copies) {
        memset(region->back + offset, DBL_JUNK, DBL_MIN(region->page_size, region->span - offset));
        if (index >= region->pages_used)
            region->pages_used = index + 1;
    }
    if (region->kind == DBL_MANAGED)
        account(region, index, page->copies, copies);
    page->copies = (uint8_t)copies;
    page->remote = 0;
}

/* Evicts the block that arrived first, however recently it was used. */
static void evict(int device)
{
    struct dbl_region *victim = NULL;
    uint64_t oldest = UINT64_MAX;
    size_t first = 0, per_block = DBL_BLOCK / dbl.config.page_size;

    for (struct dbl_region *region = dbl.regions; region; region = region->next)
        for (size_t b = 0; region->kind == DBL_MANAGED && b * per_block < region->pages_used; b++)
            if (region->blocks[b].pages[device] && region->blocks[b].arrived[device] < oldest) {
                oldest = region->blocks[b].arrived[device];
                victim = region;
                first = b * per_block;
            }
    if (!victim)
        return;

    size_t end = DBL_MIN(first + per_block, victim->pages_used);
    for (size_t i = first; i < end; i++)
        if (victim->pages[i].copies & DBL_GPU(device)) {
            unsigned others = victim->pages[i].copies & ~DBL_GPU(device);
            dbl_page_place(victim, i, others ? others : DBL_CPU);
        }
    dbl_region_close_pages(victim, first, end);
}

static size_t unpinned_bytes(int device)
{
    return dbl.config.device_bytes - dbl.device_bytes[device];
}

bool dbl_make_room(int device, size_t bytes)
{
    if (bytes > unpinned_bytes(device))
        return false;
    while (dbl.resident_bytes[device] > unpinned_bytes(device) - bytes)
        evict(device);
    return true;
}

/* Without concurrent access all managed memory must fit, touched or not. */
size_t dbl_free_bytes(int device)
{
    size_t managed = dbl.platform.concurrent ? dbl.resident_bytes[device] : dbl.managed_bytes;

    return unpinned_bytes(device) - DBL_MIN(managed, unpinned_bytes(device));
}

cudaError_t dbl_device_take(int device, size_t bytes)
{
    if ((!dbl.platform.concurrent && bytes > dbl_free_bytes(device)) ||
        !dbl_make_room(device, bytes))
        return dbl_fail(cudaErrorMemoryAllocation);
    dbl.device_bytes[device] += bytes;
    dbl_level_add(&dbl.counters.device_bytes, &dbl.counters.device_bytes_peak, (int64_t)bytes);
    return cudaSuccess;
}

void dbl_device_give(int device, size_t bytes)
{
    dbl.device_bytes[device] -= bytes;
    dbl.counters.device_bytes -= bytes;
}

/* Brings the page to a processor, or to the host with a mapping if that one has no memory. */
static void bring(struct dbl_region *region, size_t index, unsigned processor, bool keep_others)
{
    struct dbl_page *page = &region->pages[index];

    if (processor != DBL_CPU && !(page->copies & processor)) {
        int device = device_of(processor);
        if (dbl.platform.integrated ||
            unpinned_bytes(device) < PAGES_TO_PROGRESS * region->page_size) {
            dbl_page_place(region, index, DBL_CPU);
            page->remote |= processor;
            return;
        }
        dbl_make_room(device, region->page_size);
    }
    dbl_page_place(region, index, processor | (keep_others ? page->copies : 0));
}

int dbl_page_access(const struct dbl_region *region, size_t index, unsigned processor)
{
    const struct dbl_page *page = &region->pages[index];

    if (!page->copies)
        return PROT_NONE;
    if (page->copies & processor)
        return several(page->copies) ? PROT_READ : PROT_READ | PROT_WRITE;
    if ((page->remote & processor) ||
        ((page->accessed_by & processor) && !duplicates(page) && preferred(page) != processor &&
         can_map(processor, page->copies)))
        return PROT_READ | PROT_WRITE;
    return PROT_NONE;
}

void dbl_page_fault(struct dbl_region *region, size_t index, unsigned processor, bool write)
{
    struct dbl_page *page = &region->pages[index];
    unsigned home = preferred(page);

    if (region->kind != DBL_MANAGED) {
        dbl_page_place(region, index, processor);
        return;
    }
    if (processor == DBL_CPU)
        dbl.counters.host_faults++;
    else if (dbl.platform.concurrent)
        dbl.counters.gpu_faults++;

    if (duplicates(page)) {
        bring(region, index, processor, !write);
    } else if (home && home != processor && can_map(processor, home) &&
               (home == DBL_CPU || !page->copies || page->copies == home)) {
        bring(region, index, home, false);
        page->remote |= processor;
    } else {
        bring(region, index, processor, false);
    }
}

void dbl_page_prefetch(struct dbl_region *region, size_t index, unsigned processor)
{
    struct dbl_page *page = &region->pages[index];

    page->remote = 0;
    bring(region, index, processor, duplicates(page));
    if (processor != DBL_CPU)
        region->blocks[index * region->page_size / DBL_BLOCK].arrived[device_of(processor)] =
            ++dbl.ticks;
    region->stale = true;
}

/* With no preference the choice is arbitrary. Alternating suits no caller who counts on one. */
void dbl_page_collapse(struct dbl_region *region, size_t index)
{
    unsigned copies = region->pages[index].copies;
    unsigned kept = copies & preferred(&region->pages[index]);

    if (!several(copies))
        return;
    if (!kept)
        kept = 1u << (index % 2 ? __builtin_ctz(copies) : 31 - __builtin_clz(copies));
    dbl_page_place(region, index, kept);
    region->stale = true;
}

/* A copy engine works on a page where it lies. Returns the processor whose copy it uses. */
unsigned dbl_page_for_copy(struct dbl_region *region, size_t index, unsigned side, bool write)
{
    struct dbl_page *page = &region->pages[index];

    if (region->kind != DBL_MANAGED) {
        if (!page->copies)
            dbl_page_place(region, index, DBL_GPU(region->device));
        return page->copies;
    }
    if (!page->copies) {
        bring(region, index, preferred(page) ? preferred(page) : side, false);
        region->stale = true;
    }

    unsigned used = page->copies & side ? side : 1u << __builtin_ctz(page->copies);
    if (write && several(page->copies)) {
        dbl_page_place(region, index, used);
        region->stale = true;
    }
    return used;
}
