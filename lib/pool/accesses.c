#include "pool/accesses.h"

#include "os/process.h"
#include "pool/acquire.h"
#include "pool/hazards.h"
#include <inttypes.h>

static ump_status name_error(struct ump_pool *pool, const char *who, uint64_t error, bool quiet)
{
    const uint32_t value = (uint32_t)error;
    ump_status status = UMP_ERR_INVALID;
    char what[160];

    switch (error >> 32) {
    case UMP_WRONG_TYPE_:
        snprintf(what, sizeof what,
                 "used a type of %" PRIu32 " bytes, but its nodes have %" PRIu32
                 "; check the type, and the order of the uses",
                 value, pool->head.stride);
        break;
    case UMP_WRONG_VIEW_:
        snprintf(what, sizeof what, "used view %" PRIu32 ", but declares no such use", value);
        break;
    case UMP_WRONG_REF_:
        status = UMP_ERR_NOT_LIVE;
        snprintf(what, sizeof what, "used ref %" PRIu32 ", which is %s", value,
                 value == UMP_NIL                ? "UMP_NIL"
                 : value > pool->slots.max_nodes ? "out of range"
                                                 : "not live");
        break;
    case UMP_WRONG_LIST_:
        snprintf(what, sizeof what, "used a list, but the pool's config names no link");
        break;
    default:
        snprintf(what, sizeof what, "allocates or frees without UMP_ALLOCATES or UMP_FREES");
    }
    ump_record_failure(status, quiet, "pool '%s': %s %s", pool->name, who, what);
    return status;
}

static const char *kernel_name(const struct ump_pool *pool)
{
    return pool->logging_kernel ? ump_name_if_loaded(pool->logging_kernel) : "a host view";
}

/* A mistake on the host is named at once, in case it leads to a crash. */
static void on_host_error(struct ump_access_log_ *log)
{
    struct ump_pool *pool = (struct ump_pool *)((char *)log - offsetof(struct ump_pool, host_log));
    const bool in_launch = pool->cpu_holders;
    const uint64_t error = __atomic_load_n(&log->error, __ATOMIC_RELAXED);

    ump_remember_for_wait(
        name_error(pool, in_launch ? kernel_name(pool) : "a host view", error, false));
    if (!in_launch)
        __atomic_store_n(&log->error, 0, __ATOMIC_RELAXED);
}

void ump_accesses_init(struct ump_pool *pool)
{
    pool->host_log.notify = on_host_error;
}

void ump_accesses_release(struct ump_pool *pool)
{
    if (pool->gpu_log)
        ump_device_return_log(pool->device, pool->gpu_log);
    pool->gpu_log = NULL;
}

int ump_accesses_need_gpu_log(struct ump_pool *pool)
{
    return pool->gpu_log ? 0 : ump_device_take_log(pool->device, &pool->gpu_log);
}

void ump_accesses_watch(struct ump_pool *pool, struct ump_view *view, unsigned access, bool on_gpu)
{
    view->log_ = on_gpu ? pool->gpu_log : &pool->host_log;
    view->careful_ = pool->head.careful || view->control_;
    view->limit_[0] = pool->runtime->platform.options.check || !view->slots ? 0 : view->slots - 1;
    view->limit_[1] = access & UMP_WRITE ? view->limit_[0] : 0;
}

static bool take_flag(uint32_t *flag)
{
    return ump_atomic_load_u32(flag) && ump_atomic_exchange_u32(flag, 0);
}

/* The other side's copy is out of date. */
static void keep_write(struct ump_pool *pool, enum ump_suspect side)
{
    struct ump_region *nodes = &pool->nodes;

    ump_pool_note_write(pool, true);
    if (side == UMP_SUSPECT_DEVICE)
        nodes->host_current &= !nodes->device_current;
    else
        nodes->device_current &= !nodes->host_current;
}

int ump_accesses_settle(struct ump_pool *pool)
{
    struct ump_access_log_ *log = pool->gpu_log;
    const int error = pool->log_pending ? ump_hazards_finish(pool) : 0;

    /* The kernels of a bracket that is still open may yet write to the log. */
    if (error || !pool->log_pending || pool->gpu_holders)
        return error;
    if (take_flag(&log->opened) && pool->suspect)
        keep_write(pool, pool->suspect);
    if (take_flag(&log->links_changed))
        ump_pool_note_write(pool, true);
    pool->suspect = UMP_SUSPECT_NONE;
    pool->log_pending = false;
    /* The host's log holds these until they are reported, even if CUDA has ended by then. */
    pool->host_log.nil_opened |= take_flag(&log->nil_opened);
    if (!pool->gpu_error)
        pool->gpu_error = log->error;
    log->error = 0;
    return 0;
}

void ump_accesses_settle_host(struct ump_pool *pool)
{
    if (!pool->gpu_holders && take_flag(&pool->host_log.opened))
        keep_write(pool, UMP_SUSPECT_HOST);
}

/* Slot 0 holds zeros, so a write there shows. */
static ump_status report_nil(struct ump_pool *pool)
{
    bool written = false;

    if (pool->cpu_holders || pool->gpu_holders || pool->log_pending ||
        !take_flag(&pool->host_log.nil_opened))
        return UMP_OK;

    const ump_status status = ump_clear_slot_zero(pool, &written);

    if (status || !written)
        return status;
    return ump_pool_fail(pool, UMP_ERR_NOT_LIVE,
                         "a write went through UMP_NIL, at or before '%s'; test the ref first",
                         kernel_name(pool));
}

ump_status ump_accesses_report(struct ump_pool *pool)
{
    ump_status status = UMP_OK;

    if (!pool->cpu_holders && pool->host_log.error) {
        status = name_error(pool, kernel_name(pool), pool->host_log.error, true);
        pool->host_log.error = 0;
    }
    if (pool->gpu_error) {
        char who[UMP_MESSAGE_SIZE / 2];

        snprintf(who, sizeof who, "%s%s", kernel_name(pool),
                 pool->runtime->platform.options.check ? "" : ", or a launch before it,");
        status = ump_remember_for_wait(name_error(pool, who, pool->gpu_error, false));
        pool->gpu_error = 0;
    }

    const ump_status nil = ump_remember_for_wait(report_nil(pool));

    return status ? status : nil;
}
