#include "heap/site.h"

#include "heap/imports.h"
#include "memory/runtime.h"
#include "os/process.h"
#include <stdlib.h>

UMP_PROCESS_LOCK(settling);
static const struct ump_site *_Atomic settled;

struct ump_device *ump_site_card(int index, int *error)
{
    static struct ump_device *_Atomic cards[UMP_MAX_DEVICES];

    *error = index >= 0 && index < UMP_MAX_DEVICES ? 0 : UMP_CUDA_INVALID;
    if (*error || cards[index])
        return *error ? NULL : cards[index];

    struct ump_device *card = calloc(1, sizeof *card), *none = NULL;

    *error = card ? ump_cuda_calls()->traits(index, &card->traits) : UMP_CUDA_NO_MEMORY;
    if (!*error) {
        card->cuda = ump_cuda_calls();
        card->index = index;
        card->numa_node = -1;
    }
    if (*error || !atomic_compare_exchange_strong(&cards[index], &none, card))
        free(card);
    return cards[index];
}

/* The numbers and switches, or their defaults if the environment is bad. */
static struct ump_options read_options(void)
{
    struct ump_options options = { .device = UMP_CURRENT_DEVICE };
    struct ump_runtime *runtime;

    /* A second runtime would write over the first one's trace, so only the program starts one. */
    if (!ump_runtime_generation() && ump_runtime_get(&runtime)) {
        ump_log(UMP_LOG_WARN, "the heap goes on with default options");
        return options;
    }
    runtime = ump_runtime_hold();
    if (runtime)
        options = runtime->platform.options;
    ump_runtime_let_go();

    struct ump_options own;

    if (!runtime && !ump_options_read(&own)) {
        options = own;
        ump_options_release(&own);
    }
    options.policy = options.backend = options.trace = NULL;
    return options;
}

static int find_card(int wanted, struct ump_site *site)
{
    const struct ump_cuda *cuda = ump_cuda_calls();
    int count = 0, error = cuda && !ump_forked_after_cuda() ? cuda->count(&count) : 0;

    site->reason = cuda ? "there is no usable GPU" : "umpool was built without CUDA";
    if (error == UMP_CUDA_NO_MEMORY)
        ump_log(UMP_LOG_WARN, "the heap cannot use the GPU: %s", cuda->error_text(error));
    if (error || count <= 0)
        return error;
    if (wanted >= count)
        ump_log(UMP_LOG_WARN,
                "UMPOOL_DEVICE is %d, but the GPUs here are numbered 0 to %d; the heap uses the "
                "current one",
                wanted, count - 1);
    if (wanted < 0 || wanted >= count)
        error = cuda->current(&wanted);
    if (!error)
        site->device = ump_site_card(wanted, &error);
    if (error && error != UMP_CUDA_NOT_PERMITTED)
        ump_log(UMP_LOG_WARN, "the heap cannot use the GPU: %s", cuda->error_text(error));
    return error;
}

static const char *against_managed(const struct ump_device *device)
{
    const char *lacking = ump_managed_lacking(device);

    if (lacking)
        return lacking;
    if (!device->traits.concurrent_managed)
        return "the host could not touch a managed heap while a kernel runs";
    if (ump_program_can_fork())
        return "the program can fork, and a child does not inherit managed memory";
    return NULL;
}

static void choose(const struct ump_backend *asked, struct ump_site *site)
{
    if (site->device) {
        const char *against =
            asked == &ump_backend_mirror ? "it was asked for" : against_managed(site->device);

        site->backend = against ? &ump_backend_mirror : &ump_backend_managed;
        site->reason = against ? against : "the GPU has concurrent managed access";
    }
    if (asked && asked != site->backend)
        ump_log(UMP_LOG_WARN, "the heap gets the %s back end: %s", site->backend->name,
                site->reason);
}

const struct ump_site *ump_site_settle(void)
{
    static const struct ump_backend_request wish = { .pool = UMP_HEAP_NAME };

    if (settled)
        return settled;

    struct ump_options options = read_options();
    const struct ump_backend *asked;

    if (ump_backend_asked(getenv("UMPOOL_BACKEND"), &wish, &asked))
        asked = NULL;

    struct ump_site site = { .backend = &ump_backend_host,
                             .reason = "it was asked for",
                             .oversubscribe = options.oversubscribe,
                             .gpu_refused = asked == &ump_backend_host,
                             .device_limit = options.device_limit };

    if (!site.gpu_refused && find_card(options.device, &site) == UMP_CUDA_NOT_PERMITTED)
        return NULL;
    choose(asked, &site);

    /* Threads that got here together all take the first one's answer. */
    static struct ump_site kept;

    pthread_mutex_lock(&settling);
    if (!settled) {
        kept = site;
        settled = &kept;
    }
    pthread_mutex_unlock(&settling);
    return settled;
}

const struct ump_site *ump_site_peek(void)
{
    return settled;
}
