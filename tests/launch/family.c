#include "family.h"

struct family family_build(const struct setting *setting, uint32_t owners, uint32_t items,
                           bool back_link)
{
    struct ump_pool_config owner_config = UMP_POOL_CONFIG_UNLINKED(struct owner);
    struct ump_pool_config item_config = UMP_POOL_CONFIG(struct item, next);
    struct family family = { .owner_count = owners, .item_count = items };
    uint64_t seed = setting->seed;

    if (back_link)
        item_config.back_link = offsetof(struct item, previous);
    family.owners = pool_open(owner_config, "owners");
    family.items = pool_open(item_config, "items");
    family.record = scratch(items + 1, sizeof *family.record);
    for (ump_ref ref = 1; ref <= owners; ref++) {
        assert_int_equal(ump_alloc(family.owners), ref);
        *UMP_AT(struct owner, family.owners, ref) = (struct owner){ .total = -1 };
    }
    for (ump_ref ref = 1; ref <= items; ref++) {
        struct item *item = &family.record[ref];

        item->value = (int32_t)random_below(&seed, 1000);
        item->owner = 1 + random_below(&seed, owners - 1);
        assert_int_equal(ump_alloc(family.items), ref);
        *UMP_AT(struct item, family.items, ref) = *item;
        assert_ok(ump_list_append(family.items,
                                  &UMP_AT(struct owner, family.owners, item->owner)->items, ref));
    }
    return family;
}

static const void *node_at(struct ump_pool *pool, ump_ref ref)
{
    const void *node = UMP_AT(const char, pool, ref);

    require(node, "no pointer to ref %u: %s", ref, ump_last_message());
    return node;
}

const struct owner *owner_at(const struct family *family, ump_ref ref)
{
    return node_at(family->owners, ref);
}

const struct item *item_at(const struct family *family, ump_ref ref)
{
    return node_at(family->items, ref);
}

void family_add(struct family *family, int32_t amount)
{
    assert_ok(add_to_values(family->items, amount));
    for (ump_ref ref = 1; ref <= family->item_count; ref++)
        family->record[ref].value += amount;
}

void family_check_totals(const struct family *family, struct ump_pool *owners, int64_t start)
{
    int64_t *totals = scratch(family->owner_count + 1, sizeof *totals);

    for (ump_ref ref = 1; ref <= family->item_count; ref++)
        totals[family->record[ref].owner] += family->record[ref].value;
    for (ump_ref ref = 1; ref <= family->owner_count; ref++) {
        const struct owner *owner = node_at(owners, ref);

        assert_int_equal(owner->total, start + totals[ref]);
    }
}
