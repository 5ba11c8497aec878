#include "cuda/platform.h"

#include "base/log.h"
#include "base/trace.h"
#include "os/sanitizer.h"
#include <stdlib.h>
#include <string.h>

/* A parent of this process had started CUDA. */
static bool forked_after_cuda;

ump_status ump_platform_init(struct ump_platform *platform)
{
    *platform =
        (struct ump_platform){ .cuda = ump_cuda_calls(), .lock = PTHREAD_MUTEX_INITIALIZER };
    platform->sanitized = ump_sanitizer_is_present();
    ump_numa_init(&platform->numa);

    ump_status status = ump_options_read(&platform->options);
    int node = platform->options.numa;

    if (!status && node >= 0 && !ump_numa_has_node(&platform->numa, node))
        status = ump_fail(UMP_ERR_OPTION,
                          "UMPOOL_NUMA is %d, but this machine has no such node; it takes auto, "
                          "off or a node that lstopo lists",
                          node);
    if (!status)
        status = ump_trace_open(&platform->trace, platform->options.trace);
    if (status)
        ump_platform_release(platform);
    return status;
}

static void retire(struct ump_platform *platform, struct ump_gpu *card)
{
    struct ump_device *device = atomic_exchange(&card->device, NULL);

    if (!device)
        return;
    device->next_retired = platform->retired;
    platform->retired = device;
}

void ump_platform_after_fork(struct ump_platform *platform)
{
    pthread_mutex_init(&platform->lock, NULL);
    pthread_mutex_init(&platform->numa.lock, NULL);
    ump_trace_after_fork(&platform->trace);
    if (!platform->gpu_count)
        return;
    for (int i = 0; i < platform->gpu_count; i++)
        retire(platform, &platform->gpus[i]);
    for (struct ump_device *device = platform->retired; device; device = device->next_retired) {
        device->failure = UMP_CUDA_FORKED;
        pthread_mutex_init(&device->work, NULL);
        pthread_mutex_init(&device->lock, NULL);
    }
    forked_after_cuda = true;
    platform->gpu_count = 0;
    platform->counted = false;
}

bool ump_forked_after_cuda(void)
{
    return forked_after_cuda;
}

void ump_platform_release(struct ump_platform *platform)
{
    for (int i = 0; i < platform->gpu_count; i++)
        retire(platform, &platform->gpus[i]);
    for (struct ump_device *device = platform->retired, *next; device; device = next) {
        next = device->next_retired;
        ump_device_stop(device);
        free(device);
    }
    free(platform->gpus);
    ump_trace_finish(&platform->trace);
    ump_numa_release(&platform->numa);
    ump_options_release(&platform->options);
    pthread_mutex_destroy(&platform->lock);
}

/* Returns why there is no card, or "". A failure may pass, so it is not the final count. */
static const char *find_cards(struct ump_platform *platform)
{
    int count = 0, runtime, driver = 0;

    platform->counted = true;
    if (!platform->cuda)
        return "umpool was built without CUDA";
    if (forked_after_cuda)
        return UMP_FORKED_TEXT;

    int error = platform->cuda->count(&count);

    if (error && !platform->cuda->versions(&runtime, &driver) && !driver)
        return "no NVIDIA driver is installed";
    platform->counted = !error;
    if (error)
        return platform->cuda->error_text(error);
    if (count <= 0)
        return "no GPU is visible";
    platform->gpus = calloc((size_t)count, sizeof *platform->gpus);
    platform->counted = platform->gpus != NULL;
    if (!platform->gpus)
        return "memory ran out while listing the GPUs";
    platform->gpu_count = count;
    return "";
}

int ump_platform_count(struct ump_platform *platform)
{
    pthread_mutex_lock(&platform->lock);
    if (!platform->counted)
        platform->no_gpu_reason = find_cards(platform);
    pthread_mutex_unlock(&platform->lock);
    return platform->gpu_count;
}

int ump_platform_describe(struct ump_platform *platform, int index, const struct ump_gpu **found)
{
    struct ump_gpu *card = &platform->gpus[index];
    int error = 0;

    pthread_mutex_lock(&platform->lock);
    if (!card->described) {
        error = platform->cuda->traits(index, &card->traits);
        if (!error)
            error = platform->cuda->name(index, card->name, sizeof card->name);
        card->described = !error;
    }
    pthread_mutex_unlock(&platform->lock);
    *found = card;
    return error;
}

int ump_platform_nearest(struct ump_platform *platform, const struct ump_gpu_traits *traits)
{
    if (!ump_numa_has_several(&platform->numa))
        return -1;

    int node = ump_numa_nearest(&platform->numa, traits->pci_bus_id);

    if (node < 0 && traits->numa_node >= 0 && ump_numa_has_node(&platform->numa, traits->numa_node))
        return traits->numa_node;
    return node;
}

void ump_platform_visible_gpus(struct ump_platform *platform, struct ump_visible_gpus *outlook)
{
    int count = ump_platform_count(platform);

    memset(outlook, 0, sizeof *outlook);
    for (int i = 0; i < count && i < UMP_MAX_DEVICES; i++) {
        struct ump_visible_gpu *sighting = &outlook->gpus[i];
        const struct ump_gpu *card;

        if (ump_platform_describe(platform, i, &card))
            break;

        int node = ump_platform_nearest(platform, &card->traits);

        memcpy(sighting->pci_bus_id, card->traits.pci_bus_id, sizeof sighting->pci_bus_id);
        sighting->near = node < 0 || ump_numa_runs_near(&platform->numa, node);
        outlook->count++;
    }
}

static int node_for_pages(struct ump_platform *platform, const struct ump_gpu_traits *traits)
{
    int wanted = platform->options.numa;

    if (wanted == UMP_NUMA_AUTO)
        return ump_platform_nearest(platform, traits);
    return wanted >= 0 && ump_numa_has_several(&platform->numa) ? wanted : -1;
}

static int start_card(struct ump_platform *platform, int index)
{
    struct ump_gpu *card = &platform->gpus[index];
    struct ump_device *device = calloc(1, sizeof *device);

    if (!device)
        return UMP_CUDA_NO_MEMORY;
    device->cuda = platform->cuda;
    device->trace = &platform->trace;
    device->index = index;
    device->traits = card->traits;
    device->numa_node = node_for_pages(platform, &card->traits);

    int error = ump_device_start(device);

    if (error)
        free(device);
    else
        card->device = device;
    return error;
}

int ump_platform_start(struct ump_platform *platform, int index, struct ump_device **device)
{
    const struct ump_gpu *card;
    int error = ump_platform_describe(platform, index, &card);

    pthread_mutex_lock(&platform->lock);
    /* After a reset the card is as good as new, which it is not after a fault. */
    if (card->device && ump_device_check(card->device) == UMP_CUDA_RESET)
        retire(platform, &platform->gpus[index]);
    if (!error && !card->device)
        error = start_card(platform, index);
    pthread_mutex_unlock(&platform->lock);
    *device = platform->gpus[index].device;
    return error;
}

double ump_span_begin(struct ump_platform *platform, const char *name)
{
    if (platform->cuda)
        platform->cuda->range_push(name);
    return platform->trace.on ? ump_seconds() : 0;
}

void ump_span_end(struct ump_platform *platform, double opened, struct ump_span span)
{
    if (platform->cuda)
        platform->cuda->range_pop();
    /* An ensemble's batches name no pool, and their number depends on the machine's speed. */
    if (span.pool && !strcmp(span.category, "launch"))
        ump_effort_add(UMP_EFFORT_LAUNCHES, 1);
    if (!platform->trace.on)
        return;
    span.start = opened;
    span.seconds = ump_seconds() - opened;
    ump_trace_add(&platform->trace, &span);
}
