/* The address space: which ranges are known, and which of their pages are open to access. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* An opening can cost two of the 65530 mappings that Linux allows by default. */
    MAX_OPENINGS = 16000,
    /* Freed ranges stay reserved for a while, so that a late use is named. */
    MAX_FREED = 32,
    /* Memory that never migrates is filled with junk in pieces of this size. */
    FILL_BYTES = 64 << 10
};

#define MAX_BYTES ((size_t)1 << 46)

static size_t openings;
static struct dbl_region *last_found;

static void *map_nothing(void *at, size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);

    return mmap(at, bytes, PROT_NONE, flags, -1, 0);
}

struct dbl_region *dbl_region_add(enum dbl_region_kind kind, void *base, size_t bytes)
{
    struct dbl_region *region = dbl_new(sizeof *region);

    region->kind = kind;
    region->device = dbl_self.device;
    region->extent = region->view = region->base = base;
    region->extent_bytes = region->span = region->bytes = bytes;
    region->page_size = kind == DBL_MANAGED ? dbl.config.page_size : FILL_BYTES;
    region->next = dbl.regions;
    dbl.regions = region;
    last_found = NULL;
    return region;
}

struct dbl_region *dbl_region_reserve(enum dbl_region_kind kind, size_t span, size_t alignment)
{
    if (span > MAX_BYTES || alignment > MAX_BYTES)
        return NULL;

    size_t extent_bytes = span + alignment + dbl.system_page;
    char *extent = map_nothing(NULL, extent_bytes);
    if (extent == MAP_FAILED)
        return NULL;

    char *view = (char *)dbl_round_up((uintptr_t)extent + 1, alignment);
    struct dbl_region *region = dbl_region_add(kind, view, span);
    region->extent = extent;
    region->extent_bytes = extent_bytes;
    return region;
}

int dbl_memory_file(size_t bytes)
{
    int file = memfd_create("cudart-double", MFD_CLOEXEC);

    if (file >= 0 && ftruncate(file, (off_t)bytes) != 0) {
        close(file);
        return -1;
    }
    return file;
}

bool dbl_region_back(struct dbl_region *region, int file)
{
    size_t span = region->span;

    if (mmap(region->view, span, PROT_NONE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        return false;
    char *back = mmap(NULL, span, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (back == MAP_FAILED)
        return false;
    madvise(region->view, span, MADV_DONTFORK);
    madvise(back, span, MADV_DONTFORK);
    region->back = back;
    region->pages = dbl_new((span / region->page_size + 1) * sizeof *region->pages);
    region->blocks = dbl_new((span / DBL_BLOCK + 1) * sizeof *region->blocks);
    return true;
}

struct dbl_region *dbl_region_map(enum dbl_region_kind kind, size_t offset, size_t bytes)
{
    if (bytes > MAX_BYTES)
        return NULL;

    size_t page = kind == DBL_MANAGED ? dbl.config.page_size : dbl.system_page;
    size_t span = dbl_round_up(offset + bytes, page);
    struct dbl_region *region = dbl_region_reserve(kind, span, DBL_BLOCK);
    if (!region)
        return NULL;

    int file = dbl_memory_file(span);
    bool backed = file >= 0 && dbl_region_back(region, file);
    if (file >= 0)
        close(file);
    if (!backed) {
        dbl_region_free(region);
        return NULL;
    }
    region->base += offset;
    region->bytes = bytes;
    return region;
}

static void drop_contents(struct dbl_region *region)
{
    /* A forked child has holes here, which it may have filled with something else. */
    if (region->back && !dbl.forked) {
        map_nothing(region->view, region->span);
        munmap(region->back, region->span);
    }
    dbl_delete(region->pages);
    dbl_delete(region->blocks);
    dbl_delete(region->twin);
    openings -= region->openings;
    region->back = region->twin = NULL;
    region->pages = NULL;
    region->blocks = NULL;
    region->openings = region->pages_used = 0;
}

static void forget(struct dbl_region *region)
{
    struct dbl_region **link = &dbl.regions;

    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    if (region->extent != region->view && !dbl.forked)
        munmap(region->extent, region->extent_bytes);
    last_found = NULL;
    dbl_delete(region);
}

void dbl_region_free(struct dbl_region *region)
{
    struct dbl_region *oldest = NULL;
    size_t freed = 0;

    drop_contents(region);
    if (region->extent == region->view) { /* the addresses are someone else's */
        forget(region);
        return;
    }
    for (struct dbl_region *other = dbl.regions; other; other = other->next)
        if (other->kind == DBL_FREED) {
            oldest = other;
            freed++;
        }
    if (freed >= MAX_FREED) {
        drop_contents(oldest);
        forget(oldest);
    }
    region->kind = DBL_FREED;
}

void dbl_regions_reset(void)
{
    while (dbl.regions) {
        struct dbl_region *region = dbl.regions;
        if (region->physical)
            region->physical->drop(region->physical);
        drop_contents(region);
        forget(region);
    }
}

static bool within(const void *address, const void *start, size_t bytes)
{
    return (uintptr_t)address - (uintptr_t)start < bytes;
}

/* A mapping is newer than its reservation, and so is found first. */
struct dbl_region *dbl_region_near(const void *address)
{
    if (last_found && within(address, last_found->extent, last_found->extent_bytes))
        return last_found;
    for (struct dbl_region *region = dbl.regions; region; region = region->next)
        if (within(address, region->extent, region->extent_bytes)) {
            if (region->kind != DBL_RESERVED)
                last_found = region;
            return region;
        }
    return NULL;
}

bool dbl_region_holds(const struct dbl_region *region, const void *address, size_t bytes)
{
    return region->kind != DBL_FREED && within(address, region->base, region->bytes) &&
           bytes <= (size_t)(region->base + region->bytes - (const char *)address);
}

struct dbl_region *dbl_region_of(const void *address)
{
    struct dbl_region *region = dbl_region_near(address);

    return region && dbl_region_holds(region, address, 1) ? region : NULL;
}

struct dbl_region *dbl_region_overlapping(const void *address, size_t bytes)
{
    struct dbl_region *region = dbl.regions;

    while (region && !dbl_overlap(address, bytes, region->extent, region->extent_bytes))
        region = region->next;
    return region;
}

const char *dbl_region_name(const struct dbl_region *region)
{
    static const char *const names[] = {
        [DBL_DEVICE] = "device memory",
        [DBL_MANAGED] = "managed memory",
        [DBL_PINNED] = "pinned memory",
        [DBL_REGISTERED] = "registered memory",
        [DBL_ALIAS] = "the device address of registered memory",
        [DBL_RESERVED] = "an unmapped reservation",
        [DBL_VMM] = "mapped device memory",
        [DBL_FREED] = "freed memory",
    };

    return region ? names[region->kind] : "ordinary host memory";
}

static void protect(struct dbl_region *region, size_t from, size_t to, int protection)
{
    if (mprotect(region->view + from, DBL_MIN(to, region->span) - from, protection) != 0) {
        perror("cudart double: mprotect");
        abort();
    }
}

static void count_opening(struct dbl_region *region)
{
    region->openings++;
    openings++;
}

void dbl_region_close(struct dbl_region *region)
{
    if (!region->openings)
        return;
    protect(region, 0, region->span, PROT_NONE);
    openings -= region->openings;
    region->openings = 0;
    region->opened_to = NULL;
    region->stale = true;
}

void dbl_region_close_pages(struct dbl_region *region, size_t first, size_t end)
{
    protect(region, first * region->page_size, end * region->page_size, PROT_NONE);
    count_opening(region); /* it may have split one in two */
    region->stale = true;
}

/* Closing is always safe: the next touch faults, and finds that it may go on. */
void dbl_region_open(struct dbl_region *region, size_t first, size_t end, int protection)
{
    if (openings >= MAX_OPENINGS)
        for (struct dbl_region *other = dbl.regions; other; other = other->next)
            dbl_region_close(other);
    protect(region, first * region->page_size, end * region->page_size, protection);
    if (region->opened_to != region->view + first * region->page_size || protection == PROT_READ)
        count_opening(region);
    region->opened_to = protection == PROT_READ ? NULL : region->view + end * region->page_size;
}

bool dbl_may_open_more(void)
{
    return openings < MAX_OPENINGS / 2;
}
