#include "launch/audit.h"

#include "launch/audit_steps.h"
#include "platform/shadow.h"
#include "pool/hazards.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The views of undeclared uses lead here, so that the kernel lives to be told. */
#define DECOY_BYTES (64 * UMP_KIB)
#define UNCHANGED UINT32_MAX

/* By use */
struct findings {
    ump_ref bad[UMP_MAX_USES], changed[UMP_MAX_USES];
};

/* One allocation on the kernel's side. */
struct ump_audit {
    char decoy[DECOY_BYTES];
    struct findings findings;
    uint32_t digests[];
};

static bool is_on(const struct ump_party *party)
{
    return party->member[0].pool->runtime->platform.options.check;
}

/* Only exact matches count, since padding may hold half of any old pointer. */
static bool mentions(const char *arguments, size_t bytes, const struct ump_pool *pool)
{
    for (size_t at = 0; at + sizeof(void *) <= bytes; at += sizeof(void *)) {
        const void *word;

        memcpy(&word, arguments + at, sizeof word);
        ump_shadow_define(&word, sizeof word);
        if (word == pool || word == pool->head.base)
            return true;
    }
    return false;
}

ump_status ump_audit_arguments(struct ump_party *party, const void *arguments, size_t bytes)
{
    struct ump_runtime *runtime = party->member[0].pool->runtime;
    char name[UMP_MESSAGE_SIZE];
    const struct ump_pool *pool;

    if (!is_on(party))
        return UMP_OK;
    pthread_mutex_lock(&runtime->lock);
    for (pool = runtime->first_pool; pool; pool = pool->next)
        if (!pool->is_buffer && !ump_party_find(party, pool) && mentions(arguments, bytes, pool))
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
        d.changed = &party->audit->findings.changed[use];
        ump_step(runner, step, slots_to_digest(party, use), &d);
        d.digests += slots_to_digest(party, use);
    }
}

static void release(struct ump_party *party)
{
    struct ump_device *device = party->device;

    /* After a refused step, those before it are still queued. */
    if (!runner_of(party).on_gpu)
        free(party->audit);
    else if (!device->failure && !ump_device_drain(device, &device->main))
        ump_device_note(device, device->cuda->release(party->audit));
    party->audit = NULL;
}

static bool prepare(struct ump_party *party)
{
    struct ump_runner runner = runner_of(party);
    struct findings none = { 0 };
    size_t bytes = sizeof *party->audit;
    void *memory = NULL;

    for (unsigned use = 0; use < party->uses; use++)
        bytes += slots_to_digest(party, use) * sizeof(uint32_t);
    if (!runner.on_gpu)
        memory = malloc(bytes);
    else if (ump_party_join(party) || party->device->cuda->alloc_device(&memory, bytes))
        return false;
    if (!(party->audit = memory))
        return false;
    memset(none.changed, 0xff, sizeof none.changed);
    ump_step_zero(&runner, party->audit->decoy, DECOY_BYTES);
    run_over_read_only(&runner, party, &audit_digest);
    if (!ump_step_send(&runner, &party->audit->findings, &none, sizeof none))
        release(party);
    return party->audit;
}

void ump_audit_open(struct ump_party *party, struct ump_view *views)
{
    if (!is_on(party) || party->of_use[0]->request.map)
        return;
    if (!prepare(party)) {
        ump_log(UMP_LOG_WARN, "%s runs unchecked: UMPOOL_CHECK got no memory", party->name);
        return;
    }
    for (unsigned use = 0; use < UMP_MAX_USES; use++) {
        if (use >= party->uses)
            views[use] = (struct ump_view){ .base = party->audit->decoy, .back_link = UMP_NO_LINK };
        views[use].check_ = &party->audit->findings.bad[use];
    }
}

static ump_status name_finding(const struct ump_party *party, const struct findings *found,
                               unsigned use)
{
    const ump_ref bad = found->bad[use], changed = found->changed[use];
    const struct ump_pool *pool = party->of_use[use < party->uses ? use : 0]->pool;

    if (bad && use >= party->uses)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s used ref %" PRIu32 " of view %u, but declares no such use",
                             party->name, bad, use);
    if (bad)
        return ump_pool_fail(pool, UMP_ERR_NOT_LIVE, "%s used ref %" PRIu32 ", which is %s",
                             party->name, bad,
                             bad > pool->slots.max_nodes ? "out of range" : "not live");
    if (changed != UNCHANGED)
        return ump_pool_fail(pool, UMP_ERR_INVALID,
                             "%s wrote to ref %" PRIu32 ", but declared the pool read-only",
                             party->name, changed);
    return UMP_OK;
}

void ump_audit_close(struct ump_party *party)
{
    if (!party->audit)
        return;

    struct ump_runner runner = runner_of(party);
    struct findings found;

    /* A bracket's work is on a stream of its own. */
    if (runner.on_gpu)
        runner.error = ump_hazards_finish(runner.pool);
    run_over_read_only(&runner, party, &audit_compare);
    if (ump_step_fetch(&runner, &found, &party->audit->findings, sizeof found))
        for (unsigned use = 0; use < UMP_MAX_USES && !party->finding; use++)
            party->finding = name_finding(party, &found, use);
    release(party);
}
