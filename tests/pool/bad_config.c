/* A config that makes no sense gets a status and a message, and no pool. */
#include "api.h"

#include <string.h>

static struct ump_pool_config good_config(void)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);

    config.name = "newcomer";
    return config;
}

static void assert_rejected(struct ump_pool_config config, ump_status status, const char *cause)
{
    struct ump_pool *other = open_cells(0, false), *pool = other;
    const struct ump_list list = fill_cells(other, 10);

    assert_refused(ump_pool_create(&config, &pool), status, "newcomer", cause);
    assert_null(pool);
    assert_int_equal(ump_last_error(), status);
    assert_non_null(strstr(ump_last_message(), "newcomer"));
    assert_cells_intact(other, list, 10);
    assert_ok(pool_close(other));
}

#define assert_invalid(member, value, cause)              \
    do {                                                  \
        struct ump_pool_config changed = good_config();   \
        changed.member = value;                           \
        assert_rejected(changed, UMP_ERR_INVALID, cause); \
    } while (0)

CASE(a_node_size_of_zero)
{
    assert_invalid(node_size, 0, "size");
}

CASE(a_misaligned_node_size)
{
    assert_invalid(node_size, 20, "align");
}

CASE(an_alignment_that_is_no_power_of_two)
{
    assert_invalid(node_align, 0, "align");
    assert_invalid(node_align, 12, "align");
}

CASE(a_link_outside_the_node)
{
    assert_invalid(link, sizeof(struct cell), "link");
    assert_invalid(link, sizeof(struct cell) - 2, "link");
    assert_invalid(link, SIZE_MAX - 3, "link");
    assert_invalid(link, (size_t)1 << 32, "link");
    assert_invalid(back_link, sizeof(struct cell), "link");
}

CASE(a_misaligned_or_shared_link)
{
    assert_invalid(link, 2, "link");
    assert_invalid(back_link, offsetof(struct cell, next), "link");
}

CASE(sizes_that_overflow)
{
    assert_invalid(node_size, SIZE_MAX - 7, "size");
    assert_invalid(node_size, ((size_t)1 << 32) + 16, "size");
    assert_invalid(max_nodes, (uint64_t)UMP_MAX_NODES + 1, "nodes");
    assert_invalid(max_nodes, UINT64_MAX / sizeof(struct cell) + 2, "nodes");
    assert_invalid(max_nodes, UINT64_MAX, "nodes");
}

CASE(more_than_the_address_space)
{
    struct ump_pool_config config = good_config();

    config.node_size = 1 << 26;
    config.max_nodes = UMP_MAX_NODES;
    assert_rejected(config, UMP_ERR_INVALID, "address space");
}

CASE(unknown_names_in_the_config)
{
    struct ump_pool_config config = good_config();

    config.policy = "fastest";
    assert_rejected(config, UMP_ERR_OPTION, "fastest");
    config = good_config();
    config.backend = "abacus";
    assert_rejected(config, UMP_ERR_OPTION, "abacus");
}

CASE(a_config_that_was_not_initialised)
{
    const struct ump_pool_config zeros = { 0 }, good = good_config();
    struct ump_pool *pool;

    assert_refused(ump_pool_create(&zeros, &pool), UMP_ERR_INVALID, "config", "");
    assert_refused(ump_pool_create(NULL, &pool), UMP_ERR_INVALID, "ump_pool_create", "NULL");
    assert_refused(ump_pool_create(&good, NULL), UMP_ERR_INVALID, "ump_pool_create", "NULL");
    assert_ok(ump_pool_destroy(NULL));
}

CASE(the_name_is_copied_and_is_no_format)
{
    const struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);
    char name[] = "100%s %d";
    struct ump_pool *pool = pool_open(config, name);

    memset(name, 'x', sizeof name - 1);
    assert_refused(ump_free(pool, 1), UMP_ERR_NOT_LIVE, "100%s %d", "");
    assert_memory_equal(stats_of(pool_open(config, NULL)).name, "pool-", 5);
}

CASE_FILE("bad_config", ALWAYS(a_node_size_of_zero), ALWAYS(a_misaligned_node_size),
          ALWAYS(an_alignment_that_is_no_power_of_two), ALWAYS(a_link_outside_the_node),
          ALWAYS(a_misaligned_or_shared_link), ALWAYS(sizes_that_overflow),
          ALWAYS(more_than_the_address_space), ALWAYS(unknown_names_in_the_config),
          ALWAYS(a_config_that_was_not_initialised), ALWAYS(the_name_is_copied_and_is_no_format))
