/* Which back end and GPU a new pool gets, and why. */
#include "memory/backend.h"

#include "base/log.h"

#define NAMES "auto, managed, mirror or host"

static const char asked_for[] = "it was asked for";

/* *backend is NULL for auto. */
static bool find_backend(struct ump_text name, const struct ump_backend **backend)
{
    static const struct ump_backend *const all[] = { &ump_backend_managed, &ump_backend_mirror,
                                                     &ump_backend_host };

    *backend = NULL;
    for (size_t i = 0; i < UMP_COUNT(all); i++)
        if (ump_text_is(name, all[i]->name))
            *backend = all[i];
    return *backend || !name.length || ump_text_is(name, "auto");
}

ump_status ump_backend_asked(const char *all_rules, const struct ump_backend_request *wish,
                             const struct ump_backend **asked)
{
    struct ump_text rules = ump_text_of(all_rules);

    for (struct ump_rule rule; ump_rules_next(&rules, &rule);)
        if (!find_backend(rule.value, asked))
            return ump_fail(UMP_ERR_OPTION,
                            "pool '%s': UMPOOL_BACKEND has '%.*s', but takes " NAMES, wish->pool,
                            UMP_TEXT_ARGS(rule.value));
    if (!find_backend(ump_text_of(wish->backend), asked))
        return ump_fail(UMP_ERR_OPTION, "pool '%s': its back end is '%s', but must be " NAMES,
                        wish->pool, wish->backend);

    struct ump_text override = ump_rules_find(all_rules, wish->pool);

    if (override.length)
        find_backend(override, asked);
    return UMP_OK;
}

/* With UMP_OK and no device, *why says what is wrong with the machine. */
static ump_status start_device(struct ump_platform *platform,
                               const struct ump_backend_request *wish, struct ump_device **device,
                               const char **why)
{
    bool from_environment = platform->options.device != UMP_CURRENT_DEVICE;
    int index = from_environment ? platform->options.device : wish->device;
    int count = ump_platform_count(platform), error = 0;

    *why = platform->no_gpu_reason;
    if (!count)
        return UMP_OK;
    if (index < UMP_CURRENT_DEVICE || index >= count)
        return ump_fail(from_environment ? UMP_ERR_OPTION : UMP_ERR_INVALID,
                        "pool '%s': %s is %d, but the GPUs here are numbered 0 to %d", wish->pool,
                        from_environment ? "UMPOOL_DEVICE" : "its device", index, count - 1);
    if (index == UMP_CURRENT_DEVICE)
        error = platform->cuda->current(&index);
    if (!error)
        error = ump_platform_start(platform, index, device);
    if (!error)
        error = (*device)->failure;
    if (error) {
        *device = NULL;
        *why = platform->cuda->error_text(error);
        ump_log(UMP_LOG_WARN, "pool '%s': the GPU cannot be used: %s", wish->pool, *why);
    }
    return UMP_OK;
}

_Atomic size_t *ump_managed_reserved(const struct ump_device *device)
{
    static _Atomic size_t reserved[UMP_MAX_DEVICES];

    return &reserved[device->index % UMP_MAX_DEVICES];
}

bool ump_gpu_can_back(struct ump_device *device, size_t bytes)
{
    struct ump_guard guard;
    size_t free_bytes, total_bytes;

    if (ump_device_enter(device, &guard))
        return false;

    int error = device->cuda->memory(&free_bytes, &total_bytes);

    ump_device_leave(device, &guard);
    return !error && *ump_managed_reserved(device) + ump_managed_cost(bytes) <= free_bytes;
}

/* Takes managed memory unless there is a reason against it, which it returns. */
static const char *try_managed(const struct ump_options *options,
                               const struct ump_backend_request *wish,
                               struct ump_backend_selection *choice)
{
    struct ump_device *device = choice->device;
    bool unbounded = options->oversubscribe && device->traits.concurrent_managed;
    size_t bytes = wish->bytes;

    if (options->check)
        return "UMPOOL_CHECK cannot protect managed memory";
    if (wish->may_shrink && !unbounded)
        bytes = ump_min(bytes, device->total_bytes / 8);
    if (!unbounded && !ump_gpu_can_back(device, bytes))
        return "managed reservations would exceed the GPU's free memory "
               "(UMPOOL_OVERSUBSCRIBE=1 allows that)";
    choice->backend = &ump_backend_managed;
    choice->bytes = bytes;
    return NULL;
}

const char *ump_managed_lacking(const struct ump_device *device)
{
    if (!device->cuda->alloc_managed)
        return "umpool was built with --disable-managed";
    return device->traits.managed ? NULL : "the GPU has no managed memory";
}

static ump_status choose_for_gpu(struct ump_platform *platform,
                                 const struct ump_backend_request *wish,
                                 const struct ump_backend *asked,
                                 struct ump_backend_selection *choice)
{
    const struct ump_gpu_traits *traits = &choice->device->traits;
    const char *against = ump_managed_lacking(choice->device);

    choice->backend = &ump_backend_mirror;
    choice->reason = asked ? asked_for : "the GPU has concurrent managed access";
    if (asked == &ump_backend_mirror)
        return UMP_OK;
    if (asked && against)
        return ump_fail(UMP_ERR_UNSUPPORTED, "pool '%s': no managed back end: %s", wish->pool,
                        against);
    if (!asked && !against && !traits->concurrent_managed)
        against = "the GPU has no concurrent managed access";
    if (!against)
        against = try_managed(&platform->options, wish, choice);
    if (against)
        choice->reason = against;
    if (asked && against)
        ump_log(UMP_LOG_WARN, "pool '%s' gets the mirror back end: %s", wish->pool, against);
    return UMP_OK;
}

ump_status ump_backend_choose(struct ump_platform *platform, const struct ump_backend_request *wish,
                              struct ump_backend_selection *choice)
{
    const struct ump_backend *asked;
    ump_status status = ump_backend_asked(platform->options.backend, wish, &asked);

    *choice = (struct ump_backend_selection){ &ump_backend_host, NULL, asked_for, wish->bytes };
    if (status || asked == &ump_backend_host)
        return status;
    status = start_device(platform, wish, &choice->device, &choice->reason);
    if (status)
        return status;
    if (choice->device)
        return choose_for_gpu(platform, wish, asked, choice);
    /* What was asked for was meant for the parent. */
    if (asked && !ump_forked_after_cuda())
        return ump_fail(UMP_ERR_UNSUPPORTED, "pool '%s': the %s back end needs a GPU, but %s",
                        wish->pool, asked->name, choice->reason);
    return UMP_OK;
}
