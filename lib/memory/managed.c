/* cudaMallocManaged memory: a move is a prefetch, and a preference is advice. */
#include "memory/backend.h"

#include "base/log.h"

/* CUDA promises only 256-byte alignment, and advice that splits a 2 MiB block slows it down. */
size_t ump_managed_cost(size_t bytes)
{
    return ump_round_up(bytes, UMP_BLOCK) + UMP_BLOCK;
}

_Atomic size_t *ump_managed_reserved(const struct ump_device *device)
{
    static _Atomic size_t reserved[UMP_MAX_DEVICES];

    return &reserved[device->index % UMP_MAX_DEVICES];
}

static int create(struct ump_region *region)
{
    struct ump_device *device = region->device;
    size_t cost = ump_managed_cost(region->bytes);
    int error =
        device->cuda->alloc_managed(&region->allocation, cost, ump_region_is_exclusive(region));

    if (error)
        return error;
    *ump_managed_reserved(device) += cost;
    region->bytes = region->exposed = cost - UMP_BLOCK;
    region->host = (char *)ump_round_up((uintptr_t)region->allocation, UMP_BLOCK);
    region->device_address = region->mapped = region->host;
    return 0;
}

static void destroy(struct ump_region *region)
{
    struct ump_device *device = region->device;

    if (!device->failure)
        ump_device_note(device, device->cuda->release(region->allocation));
    *ump_managed_reserved(device) -= ump_managed_cost(region->bytes);
}

/* The driver finds the pages. These two only keep count. */
static int hold(struct ump_region *region, size_t bytes, size_t kept)
{
    (void)kept;
    region->held = bytes;
    return 0;
}

static void drop(struct ump_region *region)
{
    region->held = 0;
}

static struct ump_place place(const struct ump_region *region, bool on_device)
{
    const struct ump_device *device = region->device;

    return (struct ump_place){ on_device, on_device ? device->index : device->numa_node };
}

/* A hint that fails costs only speed. */
static bool hinted(struct ump_region *region, int error)
{
    if (!ump_device_note(region->device, error)) {
        region->stats->hints_given++;
        return true;
    }
    region->stats->hints_skipped++;
    ump_log(UMP_LOG_INFO, "pool '%s': a hint failed: %s", region->stats->name,
            region->device->cuda->error_text(error));
    return false;
}

/* Advice is for the whole reservation, so it covers nodes allocated later. It touches no page. */
static bool give(struct ump_region *region, enum ump_hint hint, bool set, struct ump_place where)
{
    return hinted(region,
                  region->device->cuda->advise(region->host, region->bytes, hint, set, where));
}

static void advise(struct ump_region *region, enum ump_prefer prefer, bool read_mostly)
{
    const struct ump_place ignored = { .on_device = false, .index = -1 };
    bool prefers = prefer != UMP_PREFER_ANYWHERE, mapped = prefer == UMP_PREFER_HOST;

    if (ump_region_is_exclusive(region)) {
        region->stats->hints_skipped += prefers + read_mostly;
        return;
    }
    if (read_mostly != region->read_mostly &&
        give(region, UMP_HINT_READ_MOSTLY, read_mostly, ignored))
        region->read_mostly = read_mostly;
    if (prefer != region->prefer &&
        give(region, UMP_HINT_PREFER, prefers, prefers ? place(region, !mapped) : ignored))
        region->prefer = prefer;
    if (mapped != region->accessed_by &&
        give(region, UMP_HINT_ACCESSED_BY, mapped, place(region, true)))
        region->accessed_by = mapped;
}

static int move(struct ump_region *region, const struct ump_transfer *transfer)
{
    const struct ump_cuda *cuda = region->device->cuda;

    /* Attached to the host, it stays safe to touch there while other kernels run. */
    if (ump_region_is_exclusive(region)) {
        region->stats->hints_skipped++;
        return cuda->attach(region->allocation, transfer->to_device, transfer->stream);
    }
    hinted(region, cuda->prefetch(region->host + transfer->offset, transfer->bytes,
                                  place(region, transfer->to_device), transfer->stream));
    return region->device->failure;
}

const struct ump_backend ump_backend_managed = {
    .name = "managed",
    .unified = true,
    .create = create,
    .destroy = destroy,
    .hold = hold,
    .drop = drop,
    .advise = advise,
    .move = move,
};
