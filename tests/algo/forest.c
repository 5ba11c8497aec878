#include "forest.h"

static void shuffle(ump_ref *refs, uint32_t count, uint64_t *seed)
{
    for (uint32_t i = count; i > 1; i--) {
        const uint32_t j = random_below(seed, i);
        const ump_ref ref = refs[j];

        refs[j] = refs[i - 1];
        refs[i - 1] = ref;
    }
}

/* Rubbish links go out of range, to free slots, into the lists and round in circles. */
static void fill(struct ump_pool *leaves, const ump_ref *refs, uint32_t count, uint64_t *seed)
{
    for (uint32_t i = 0; i < count; i++) {
        const int32_t value = (int32_t)random_below(seed, 200) - 100;

        *UMP_AT(struct leaf, leaves, refs[i]) = (struct leaf){
            .next = i % 7 ? random_below(seed, count + 1) : random_next(seed),
            .previous = random_next(seed),
            .id = refs[i],
            .i32 = value,
            .u32 = random_below(seed, 1000),
            .f32 = (float)value / 4,
            .i64 = (int64_t)value * 10000000000,
            .u64 = (uint64_t)random_below(seed, 1000) << 30,
            .f64 = random_below(seed, 4000) / 8.0 - 250,
        };
    }
}

static bool has_list(const struct forest *forest, uint32_t list)
{
    return !forest->shape.owned || list == forest->list_count - 1 || list % 5 != 0;
}

static void make_heads(struct forest *forest)
{
    const uint32_t count = forest->shape.lists;

    forest->list_count = count + (forest->shape.owned && count);
    if (!forest->shape.owned) {
        forest->lists = UMP_LISTS(forest->leaves, scratch(count, sizeof(struct ump_list)), count);
        return;
    }
    forest->trunks =
        pool_open((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(struct trunk), "trunks");
    forest->lists = UMP_LISTS_IN(forest->leaves, forest->trunks, struct trunk, leaves);
    for (ump_ref ref = 1; ref <= count; ref++) {
        assert_int_equal(must_alloc(forest->trunks), ref);
        *UMP_AT(struct trunk, forest->trunks, ref) =
            (struct trunk){ ref, { has_list(forest, ref) ? UMP_NIL : 1, UMP_NIL } };
    }
    for (ump_ref ref = 1; ref <= count; ref++)
        if (!has_list(forest, ref))
            assert_ok(ump_free(forest->trunks, ref));
}

static void choose_lengths(struct forest *forest, uint64_t *seed)
{
    uint32_t *starts = forest->starts, first = 0;

    while (first < forest->list_count && !has_list(forest, first))
        first++;
    for (uint32_t i = 0; i < forest->shape.nodes; i++) {
        const uint32_t list = random_below(seed, forest->list_count);

        starts[1 + (has_list(forest, list) && !(forest->shape.one_long && i % 2) ? list : first)]++;
    }
    for (uint32_t list = 0; list < forest->list_count; list++)
        starts[list + 1] += starts[list];
}

struct ump_list *forest_list(const struct forest *forest, uint32_t list)
{
    if (!forest->shape.owned)
        return &forest->lists.array[list];
    return ump_is_live(forest->trunks, list) ? &UMP_AT(struct trunk, forest->trunks, list)->leaves
                                             : NULL;
}

struct forest forest_plant(const struct setting *setting, struct forest_shape shape)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct leaf, next);
    const uint32_t slots = shape.nodes + shape.strays + shape.holes;
    uint64_t seed = setting->seed + shape.nodes;
    struct forest forest = { .shape = shape, .nth = scratch(slots, sizeof(ump_ref)) };

    if (shape.back_links)
        config.back_link = offsetof(struct leaf, previous);
    forest.leaves = pool_open(config, "leaves");
    make_heads(&forest);
    forest.starts = scratch(forest.list_count + 1, sizeof(uint32_t));
    choose_lengths(&forest, &seed);
    assert_ok(ump_alloc_many(forest.leaves, slots, forest.nth));
    fill(forest.leaves, forest.nth, slots, &seed);
    if (!shape.in_slot_order)
        shuffle(forest.nth, slots, &seed);
    for (uint32_t list = 0; list < forest.list_count; list++)
        for (uint32_t rank = forest.starts[list]; rank < forest.starts[list + 1]; rank++)
            assert_ok(ump_list_append(forest.leaves, forest_list(&forest, list), forest.nth[rank]));
    for (uint32_t i = slots - shape.holes; i < slots; i++)
        assert_ok(ump_free(forest.leaves, forest.nth[i]));
    assert_ok(leave_alone(UMP_USES(UMP_UPDATES(forest.leaves)), 0));
    return forest;
}

void forest_fell(struct forest *forest)
{
    assert_ok(pool_close(forest->leaves));
    if (forest->trunks)
        assert_ok(pool_close(forest->trunks));
}

void forest_each(const struct setting *setting, void (*check)(struct forest *forest))
{
    static const struct forest_shape shapes[] = {
        { .nodes = 0, .lists = 0, .strays = 3 },
        { .nodes = 0, .lists = 1 },
        { .nodes = 1, .lists = 1, .back_links = true },
        { .nodes = 1056, .lists = 1, .strays = 9, .in_slot_order = true },
        { .nodes = 2500, .lists = 1, .holes = 400, .strays = 600, .back_links = true },
        { .nodes = 1500, .lists = 700, .holes = 100, .strays = 50 },
        { .nodes = 700, .lists = 9, .in_slot_order = true, .back_links = true, .owned = true },
        { .nodes = 3000, .lists = 300, .holes = 900, .one_long = true, .owned = true },
    };

    /* Each setting takes half of them, which keeps the suite quick. */
    for (size_t i = setting->index % 2; i < COUNT_OF(shapes); i += 2) {
        struct forest forest = forest_plant(setting, shapes[i]);

        check(&forest);
        forest_fell(&forest);
    }
}

struct ump_order *forest_order(const struct forest *forest)
{
    struct ump_order *order;

    assert_ok(ump_order_create(forest->lists, &order));
    return order;
}

void forest_check_order(const struct forest *forest, struct ump_order *order)
{
    const uint32_t length = forest->starts[forest->list_count];

    assert_int_equal(ump_order_length(order), length);
    assert_int_equal(ump_order_lists(order), forest->list_count);
    for (uint32_t list = 0; list < forest->list_count; list++) {
        assert_int_equal(ump_order_start(order, list), forest->starts[list]);
        for (uint32_t rank = forest->starts[list]; rank < forest->starts[list + 1]; rank++)
            require(ump_order_nth(order, rank) == forest->nth[rank] &&
                        ump_order_rank(order, forest->nth[rank]) == rank &&
                        (rank % 16 || ump_order_list_of(order, rank) == list),
                    "the order is wrong at rank %u of %u", rank, length);
    }
    assert_int_equal(ump_order_start(order, forest->list_count), length);
    assert_int_equal(ump_order_nth(order, length), UMP_NIL);
    assert_int_equal(ump_order_list_of(order, length), UMP_NO_RANK);
}

void forest_check_links(const struct forest *forest)
{
    for (uint32_t list = 0; list < forest->list_count; list++) {
        const struct ump_list *ends = forest_list(forest, list);
        ump_ref at = ends ? ends->head : UMP_NIL, last = UMP_NIL;

        for (uint32_t rank = forest->starts[list]; rank < forest->starts[list + 1]; rank++) {
            require(at == forest->nth[rank], "list %u has ref %u at rank %u, not ref %u", list, at,
                    rank, forest->nth[rank]);

            const struct leaf *leaf = UMP_AT(const struct leaf, forest->leaves, at);

            require(!forest->shape.back_links || leaf->previous == last,
                    "the back link of ref %u is wrong", at);
            last = at;
            at = leaf->next;
        }
        require(at == UMP_NIL && (!ends || ends->tail == last), "list %u ends wrongly", list);
    }
}
