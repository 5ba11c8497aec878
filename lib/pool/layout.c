#include "pool/layout.h"

#include "base/log.h"
#include <inttypes.h>

/* What cudaMalloc promises. */
#define MOST_ALIGN 256

/* More than any machine can address, and far enough from SIZE_MAX to round up safely. */
#define MOST_BYTES ((uint64_t)1 << 56)

#define REFUSE(format, ...) \
    ump_fail(UMP_ERR_INVALID, "pool '%s': " format, config->name, __VA_ARGS__)

const char *ump_config_name(const struct ump_pool_config *given, const char *default_name)
{
    bool named = given->size == sizeof *given && given->name && *given->name;

    return named ? given->name : default_name;
}

static ump_status check_link(const struct ump_pool_config *config, const char *what, size_t offset)
{
    if (offset == UMP_NO_LINK)
        return UMP_OK;
    if (offset >= config->node_size || config->node_size - offset < sizeof(ump_ref))
        return REFUSE("the %s, at offset %zu, lies outside the %zu-byte node", what, offset,
                      config->node_size);
    if (offset % sizeof(ump_ref) || config->node_size % sizeof(ump_ref))
        return REFUSE("the %s is misaligned: its offset, %zu, and the node size, %zu, must be "
                      "multiples of 4",
                      what, offset, config->node_size);
    return UMP_OK;
}

static ump_status check_sizes(const struct ump_pool_config *config)
{
    size_t size = config->node_size, align = config->node_align;

    if (!size)
        return REFUSE("the node size is %s", "zero");
    if (size > UINT32_MAX)
        return REFUSE("the node size, %zu, overflows: it must be under 4 GiB", size);
    if (!align || align & (align - 1) || align > MOST_ALIGN)
        return REFUSE("the node alignment, %zu, must be a power of two up to %d", align,
                      MOST_ALIGN);
    if (size % align)
        return REFUSE("the node size, %zu, is misaligned: it must be a multiple of %zu", size,
                      align);
    if (config->max_nodes > UMP_MAX_NODES)
        return REFUSE("max_nodes, %" PRIu64 ", overflows a ref: the limit is %" PRIu32,
                      config->max_nodes, UMP_MAX_NODES);
    if (config->max_nodes > MOST_BYTES / size)
        return REFUSE("the size of %" PRIu64 " nodes of %zu bytes overflows the address space",
                      config->max_nodes, size);
    return UMP_OK;
}

ump_status ump_config_read(const struct ump_pool_config *given, const char *default_name,
                           struct ump_pool_config *config)
{
    if (given->size != sizeof *given)
        return ump_fail(UMP_ERR_INVALID,
                        "pool '%s': its config has size %zu, not %zu; start from UMP_POOL_CONFIG",
                        default_name, given->size, sizeof *given);
    *config = *given;
    config->name = ump_config_name(given, default_name);

    ump_status status = check_sizes(config);

    if (!status)
        status = check_link(config, "link", config->link);
    if (!status)
        status = check_link(config, "back link", config->back_link);
    if (!status && config->back_link != UMP_NO_LINK &&
        (config->link == UMP_NO_LINK || config->link == config->back_link))
        return REFUSE("the back link, at offset %zu, needs a link at another offset",
                      config->back_link);
    return status;
}
