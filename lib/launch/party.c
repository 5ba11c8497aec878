#include "launch/party.h"

#include "pool/accesses.h"
#include "pool/check.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include "pool/room.h"

struct ump_member *ump_party_find(struct ump_party *party, const struct ump_pool *pool)
{
    for (unsigned i = 0; i < party->members; i++)
        if (party->member[i].pool == pool)
            return &party->member[i];
    return NULL;
}

/* Pools are locked in creation order, so that two launches cannot wait for each other. */
static void add(struct ump_party *party, const struct ump_use *use)
{
    struct ump_member *member = ump_party_find(party, use->pool);

    if (!member) {
        member = &party->member[party->members++];
        for (; member > party->member && member[-1].pool->serial > use->pool->serial; member--)
            member[0] = member[-1];
        *member = (struct ump_member){ .pool = use->pool, .request.sparse = true };
    }
    if (use->allocs || use->flags & (UMP_MAY_FREE | UMP_MAY_ALLOCATE)) {
        member->request.access = UMP_READ_WRITE;
        member->request.changes_slots = member->request.supplied = true;
        member->request.allocates |= use->allocs || use->flags & UMP_MAY_ALLOCATE;
        member->request.allocs = ump_allocs_((uint64_t)member->request.allocs + use->allocs);
    }
    member->request.access |= use->flags & UMP_READ_WRITE;
    member->request.sparse &= (use->flags & UMP_SPARSE) != 0;
}

static ump_status check_use(const char *name, unsigned index, const struct ump_use *use)
{
    if (!use->pool)
        return ump_fail(UMP_ERR_INVALID, "%s: the pool of use %u is NULL", name, index);
    if (!(use->flags & UMP_READ_WRITE) ||
        use->flags & ~(UMP_READ_WRITE | UMP_SPARSE | UMP_MAY_FREE | UMP_MAY_ALLOCATE))
        return ump_pool_fail(use->pool, UMP_ERR_INVALID,
                             "%s: flags %#x must be UMP_READ, UMP_WRITE or both, and may add "
                             "UMP_SPARSE, UMP_MAY_FREE and UMP_MAY_ALLOCATE",
                             name, use->flags);
    return UMP_OK;
}

static ump_status find_device(struct ump_party *party)
{
    const struct ump_pool *first = party->member[0].pool;

    party->device = NULL;
    for (unsigned i = 0; i < party->members; i++)
        if (!party->member[i].pool->device)
            return UMP_OK;
    for (unsigned i = 1; i < party->members; i++) {
        const struct ump_pool *pool = party->member[i].pool;

        if (pool->device != first->device)
            return ump_pool_fail(pool, UMP_ERR_INVALID,
                                 "%s: it is on GPU %d, but pool '%s' is on GPU %d", party->name,
                                 pool->device->index, first->name, first->device->index);
    }
    party->device = first->device;
    return UMP_OK;
}

ump_status ump_party_form(struct ump_party *party, const char *name, const struct ump_uses *uses)
{
    const struct ump_use *use = uses->use;

    party->name = name;
    party->members = party->uses = 0;
    party->audit = NULL;
    party->finding = UMP_OK;
    do {
        ump_status status = check_use(name, party->uses, use);

        if (status)
            return status;
        add(party, use++);
    } while (++party->uses < UMP_MAX_USES && (use->flags || use->pool));
    for (unsigned i = 0; i < party->uses; i++)
        party->of_use[i] = ump_party_find(party, uses->use[i].pool);
    return find_device(party);
}

ump_status ump_party_fit(struct ump_party *party, const struct ump_kernel_ *kernel)
{
    struct ump_member *visited = party->of_use[0];
    size_t stride = visited->pool->head.stride;
    bool map = kernel->form == UMP_FORM_MAP_;

    if (kernel->node_size != stride)
        return ump_pool_fail(visited->pool, UMP_ERR_INVALID,
                             "its nodes have %zu bytes, but those of %s have %zu", stride,
                             kernel->name, kernel->node_size);
    if (kernel->access & UMP_WRITE && !(visited->request.access & UMP_WRITE))
        return ump_pool_fail(visited->pool, UMP_ERR_INVALID,
                             "%s only reads it, so its node type must be const", kernel->name);
    visited->request.map = map ? kernel : NULL;
    return UMP_OK;
}

void ump_party_lock(struct ump_party *party)
{
    for (unsigned i = 0; i < party->members; i++)
        pthread_mutex_lock(&party->member[i].pool->lock);
}

void ump_party_unlock(struct ump_party *party)
{
    for (unsigned i = party->members; i-- > 0;)
        pthread_mutex_unlock(&party->member[i].pool->lock);
}

ump_status ump_party_admit(struct ump_party *party, enum ump_side side)
{
    for (unsigned i = 0; i < party->members; i++) {
        ump_status status = ump_admit(party->member[i].pool, party->member[i].request.access);

        if (status)
            return status;
    }
    for (unsigned i = 0; i < party->members; i++) {
        party->member[i].request.side = side;
        party->member[i].pool->last_kernel = party->name;

        ump_status status = ump_acquire_prepare(party->member[i].pool, &party->member[i].request);

        if (status)
            return status;
    }
    return UMP_OK;
}

static size_t taken_by_others(const struct ump_party *party, const struct ump_member *member)
{
    size_t bytes = 0;

    for (const struct ump_member *other = party->member; other < party->member + party->members;
         other++)
        bytes += other == member ? 0 : ump_room_taken(other->pool);
    return bytes;
}

ump_status ump_party_acquire(struct ump_party *party, struct ump_view *views)
{
    unsigned acquired = 0;

    for (unsigned i = 0; i < party->uses; i++) {
        struct ump_member *member = party->of_use[i];
        unsigned bit = 1u << (member - party->member);

        if (!(acquired & bit)) {
            member->request.others_taken = taken_by_others(party, member);

            ump_status status = ump_acquire(member->pool, &member->request);

            if (status) {
                ump_party_release(party, false);
                return status;
            }
        }
        acquired |= bit;
        views[i] = member->request.view;
    }
    return UMP_OK;
}

void ump_party_release(struct ump_party *party, bool ran)
{
    for (unsigned i = 0; i < party->members; i++) {
        struct ump_member *member = &party->member[i];

        ump_release(member->pool, &member->request, ran);
        member->request.routed = false;
        member->pool->stats.launches += ran;
        member->pool->stats.cpu_launches += ran && member->request.side == UMP_SIDE_HOST;
    }
}

int ump_party_watch(struct ump_party *party, struct ump_view *views)
{
    for (unsigned use = 0; use < party->uses; use++) {
        struct ump_pool *pool = party->of_use[use]->pool;
        struct ump_request *request = &party->of_use[use]->request;
        const bool on_gpu = request->side == UMP_SIDE_DEVICE;

        if (request->map && !(on_gpu && request->watches_links))
            return 0;

        const int error = on_gpu ? ump_accesses_need_gpu_log(pool) : 0;

        if (error)
            return error;
        request->has_log = true;
        if (!request->map)
            pool->logging_kernel = party->name;
        ump_accesses_watch(pool, &views[use], request->access, on_gpu);
    }
    for (unsigned use = party->uses; use < UMP_MAX_USES; use++)
        views[use] =
            (struct ump_view){ .link = use, .back_link = UMP_NO_LINK, .log_ = views->log_ };
    return 0;
}

void ump_party_hold(struct ump_party *party, enum ump_side side)
{
    for (unsigned i = 0; i < party->members; i++) {
        struct ump_pool *pool = party->member[i].pool;

        ++*(side == UMP_SIDE_HOST ? &pool->cpu_holders : &pool->gpu_holders);
        pool->held_for_writing = party->member[i].request.access & UMP_WRITE;
    }
}

void ump_party_let_go(struct ump_party *party, enum ump_side side)
{
    for (unsigned i = 0; i < party->members; i++) {
        struct ump_pool *pool = party->member[i].pool;

        --*(side == UMP_SIDE_HOST ? &pool->cpu_holders : &pool->gpu_holders);
        pool->held_for_writing = false;
    }
}

int ump_party_join(struct ump_party *party)
{
    int error = 0;

    for (unsigned i = 0; i < party->members && !error; i++)
        error = ump_hazards_join(party->member[i].pool, party->member[i].request.access);
    return error;
}

void ump_party_note(struct ump_party *party, bool began)
{
    for (unsigned i = 0; i < party->members; i++)
        ump_hazards_note(party->member[i].pool, began ? party->member[i].request.access : UMP_READ);
}

ump_status ump_party_check(struct ump_party *party)
{
    const bool checks = party->member[0].pool->runtime->platform.options.check;
    ump_status status = party->finding;

    for (unsigned i = 0; i < party->members; i++) {
        struct ump_pool *pool = party->member[i].pool;
        const bool on_gpu = party->member[i].request.side == UMP_SIDE_DEVICE;
        int error = on_gpu && checks ? ump_hazards_finish(pool) : 0;

        if (!error && on_gpu && checks)
            error = ump_accesses_settle(pool);
        if (error)
            return ump_party_explain(party, error);

        /* Without checks a mistake is left to ump_wait on the CPU too, as it must be on a GPU. */
        const ump_status found = on_gpu && !checks ? UMP_OK : ump_accesses_report(pool);

        if (!checks)
            continue;
        status = status ? status : found;
        ump_close_gates(pool);
        ump_check_close(pool);
    }
    return status;
}

ump_status ump_party_explain(struct ump_party *party, int error)
{
    char doing[128];
    ump_status status = UMP_OK;

    ump_device_note(party->device, error);
    for (unsigned i = party->members; i-- > 0;)
        if (ump_loss_check(party->member[i].pool))
            status = UMP_ERR_LOST;
    snprintf(doing, sizeof doing, "run %s", party->name);
    return status ? status : ump_loss_explain(party->of_use[0]->pool, error, doing);
}
