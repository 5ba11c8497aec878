#include "launch/audit.h"

#include "launch/audit_steps.h"
#include "os/pages.h"
#include "os/sanitizer.h"
#include "pool/hazards.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define UNCHANGED UINT32_MAX

/* One allocation on the GPU. */
struct ump_audit {
    ump_ref changed[UMP_MAX_USES]; /* by use */
    uint32_t digests[];
};

static bool is_on(const struct ump_party *party)
{
    return party->member[0].pool->runtime->platform.options.check;
}

/* Fails for a pool that the launch does not declare, or for the base of a view of one. */
static ump_status check_pools(struct ump_party *party, const void *word)
{
    struct ump_runtime *runtime = party->member[0].pool->runtime;
    char name[UMP_MESSAGE_SIZE];
    const struct ump_pool *pool;

    pthread_mutex_lock(&runtime->lock);
    for (pool = runtime->first_pool; pool; pool = pool->next)
        if (!pool->is_buffer && !ump_party_find(party, pool) &&
            (word == pool || word == pool->head.base))
            break;
    snprintf(name, sizeof name, "%s", pool ? pool->name : "");
    pthread_mutex_unlock(&runtime->lock);
    if (!pool)
        return UMP_OK;
    return ump_fail(UMP_ERR_INVALID,
                    "pool '%s': %s has it in its arguments, but does not declare it; add it to "
                    "UMP_USES, and reach it with UMP_VIEW",
                    name, party->name);
}

static bool is_out_of_reach(const struct ump_party *party, const void *word)
{
    struct ump_device *device = party->device;
    struct ump_pointer_info where = { 0 };

    /* Smaller values are far more likely to be numbers. */
    if ((uintptr_t)word <= UINT32_MAX || !ump_page_is_resident(word) || ump_is_shared_memory(word))
        return false;
    for (unsigned i = 0; i < party->members; i++)
        if (ump_pool_holds(party->member[i].pool, word))
            return true;
    return !device || device->cuda->locate(word, &where) || !where.known;
}

ump_status ump_audit_arguments(struct ump_party *party, const struct ump_kernel_ *kernel,
                               const void *arguments)
{
    if (!is_on(party) || !kernel->clear_padding)
        return UMP_OK;

    const size_t bytes = kernel->args_size;
    const void **words = malloc(bytes);
    ump_status status = words ? UMP_OK : ump_fail(UMP_ERR_NOMEM, "%s: out of memory", party->name);

    if (words) {
        kernel->clear_padding(memcpy(words, arguments, bytes));
        ump_sanitizer_define(words, bytes);
    }
    for (size_t i = 0; !status && i < bytes / sizeof *words; i++)
        if (!(status = check_pools(party, words[i])) && is_out_of_reach(party, words[i]))
            status = ump_pool_fail(party->of_use[0]->pool, UMP_ERR_INVALID,
                                   "%s has the host pointer %p at byte %zu of its arguments, and a "
                                   "GPU cannot reach it; pass the values, or use a pool or "
                                   "ump_malloc",
                                   party->name, words[i], i * sizeof *words);
    free(words);
    return status;
}

static struct ump_runner runner_of(const struct ump_party *party)
{
    const struct ump_member *first = party->of_use[0];

    return (struct ump_runner){ .pool = first->pool,
                                .on_gpu = first->request.side == UMP_SIDE_DEVICE };
}

/* On the CPU such pages are protected. A map's const node has no other way to it. */
static uint32_t slots_to_digest(const struct ump_party *party, unsigned use)
{
    const struct ump_request *request = &party->of_use[use]->request;

    return request->side == UMP_SIDE_DEVICE && !(request->access & UMP_WRITE) && !request->map
               ? request->view.slots
               : 0;
}

static void run_over_read_only(struct ump_runner *runner, const struct ump_party *party,
                               const struct ump_kernel_ *step)
{
    struct digesting d = { .digests = party->audit->digests };

    for (unsigned use = 0; use < party->uses; use++) {
        d.view = party->of_use[use]->request.view;
        d.changed = &party->audit->changed[use];
        ump_step(runner, step, slots_to_digest(party, use), &d);
        d.digests += slots_to_digest(party, use);
    }
}

static void release(struct ump_party *party)
{
    struct ump_device *device = party->device;

    /* After a refused step, those before it are still queued. */
    if (!device->failure && !ump_device_drain(device, &device->main))
        ump_device_note(device, device->cuda->release(party->audit));
    party->audit = NULL;
}

void ump_audit_open(struct ump_party *party)
{
    struct ump_runner runner = runner_of(party);
    ump_ref none[UMP_MAX_USES];
    size_t slots = 0;
    void *memory = NULL;

    for (unsigned use = 0; is_on(party) && use < party->uses; use++)
        slots += slots_to_digest(party, use);
    if (!slots)
        return;
    if (!ump_party_join(party) &&
        !party->device->cuda->alloc_device(&memory, sizeof none + slots * sizeof(uint32_t))) {
        party->audit = memory;
        memset(none, 0xff, sizeof none);
        run_over_read_only(&runner, party, &audit_digest);
        if (!ump_step_send(&runner, party->audit->changed, none, sizeof none))
            release(party);
    }
    if (!party->audit)
        ump_log(UMP_LOG_WARN, "%s runs unchecked: UMPOOL_CHECK got no memory", party->name);
}

void ump_audit_close(struct ump_party *party)
{
    if (!party->audit)
        return;

    struct ump_runner runner = runner_of(party);
    ump_ref changed[UMP_MAX_USES];

    /* A bracket's work is on a stream of its own. */
    runner.error = ump_hazards_finish(runner.pool);
    run_over_read_only(&runner, party, &audit_compare);
    if (ump_step_fetch(&runner, changed, party->audit->changed, sizeof changed))
        for (unsigned use = 0; use < party->uses && !party->finding; use++)
            if (changed[use] != UNCHANGED)
                party->finding =
                    ump_pool_fail(party->of_use[use]->pool, UMP_ERR_INVALID,
                                  "%s wrote to ref %" PRIu32 ", but declared the pool read-only",
                                  party->name, changed[use]);
    release(party);
}
