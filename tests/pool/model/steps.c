#include "steps.h"

#include <string.h>

#define PATH "model.pools"

static uint32_t below(struct side *side, uint64_t bound)
{
    return random_below(&side->world->seed, bound);
}

static uint32_t any_word(struct side *side)
{
    return random_next(&side->world->seed);
}

static ump_ref pick(struct side *side)
{
    ump_ref ref = 1 + below(side, CAPACITY);

    while (!side->plain.live[ref])
        ref = (ref + 76) % CAPACITY + 1;
    return ref;
}

static void compare(struct side *side, ump_ref ref, const struct bead *bead)
{
    const struct bead expected = plain_bead(&side->plain, ref);

    require(bead && !memcmp(bead, &expected, sizeof expected), "node %u of pool %d differs", ref,
            (int)(side - side->world->side));
}

static struct bead *kept_pointer(const struct side *side, ump_ref ref)
{
    return side->first + (ref - 1);
}

/* Through a new pointer or a kept one, or without bringing the block home. */
static void store(struct side *side, ump_ref ref)
{
    const struct bead bead = plain_bead(&side->plain, ref);

    if (below(side, 2))
        *UMP_AT(struct bead, side->pool, ref) = bead;
    else if (below(side, 2))
        *kept_pointer(side, ref) = bead;
    else
        assert_ok(ump_node_write(side->pool, ref, &bead));
}

static void read_node(struct side *side, ump_ref ref)
{
    struct bead bead;

    if (below(side, 2)) {
        compare(side, ref, UMP_AT(const struct bead, side->pool, ref));
    } else if (below(side, 2)) {
        compare(side, ref, kept_pointer(side, ref));
    } else {
        assert_ok(ump_node_read(side->pool, ref, &bead));
        compare(side, ref, &bead);
    }
}

static void read_one(struct side *side)
{
    read_node(side, pick(side));
}

static void write_one(struct side *side)
{
    const ump_ref ref = pick(side);

    side->plain.bead[ref].value = any_word(side);
    store(side, ref);
}

static void allocate(struct side *side)
{
    const ump_ref ref = ump_alloc(side->pool);

    if (side->plain.count == CAPACITY) {
        assert_int_equal(ref, UMP_NIL);
        assert_logged("pool", "full");
        return;
    }
    plain_add(&side->plain, ref, any_word(side));
    store(side, ref);
}

static void allocate_many(struct side *side)
{
    const uint32_t count = below(side, CAPACITY / 4);
    ump_ref refs[CAPACITY / 4];

    if (side->plain.count + count > CAPACITY) {
        assert_refused(ump_alloc_many(side->pool, count, refs), UMP_ERR_FULL, "pool", "full");
        return;
    }
    assert_ok(ump_alloc_many(side->pool, count, refs));
    for (uint32_t i = 0; i < count; i++) {
        plain_add(&side->plain, refs[i], any_word(side));
        *UMP_AT(struct bead, side->pool, refs[i]) = side->plain.bead[refs[i]];
    }
}

static void unlink_node(struct side *side, ump_ref ref)
{
    assert_ok(ump_list_remove(side->pool, &side->lists[side->plain.bead[ref].list - 1], ref));
    UMP_AT(struct bead, side->pool, ref)->list = 0;
    plain_unlink(&side->plain, ref);
}

static void link_or_unlink(struct side *side)
{
    const ump_ref ref = pick(side);
    const uint32_t list = below(side, LISTS);
    const struct row *row = &side->plain.row[list];
    const uint32_t place = below(side, 2) ? below(side, row->length + 1) : row->length;

    if (side->plain.bead[ref].list) {
        unlink_node(side, ref);
        return;
    }
    if (place == row->length)
        assert_ok(ump_list_append(side->pool, &side->lists[list], ref));
    else
        assert_ok(ump_list_insert_after(side->pool, &side->lists[list],
                                        place ? row->ref[place - 1] : UMP_NIL, ref));
    UMP_AT(struct bead, side->pool, ref)->list = list + 1;
    plain_link(&side->plain, list, place, ref);
}

static void set_peer(struct side *side, ump_ref ref, ump_ref peer)
{
    read_node(side, ref);
    plain_set_peer(&side->plain, &side->other->plain, ref, peer);
    store(side, ref);
}

static void link_pools(struct side *side)
{
    const ump_ref peer = side->other->plain.count ? pick(side->other) : UMP_NIL;

    set_peer(side, pick(side), side->other->plain.owner[peer] ? UMP_NIL : peer);
}

static void free_one(struct side *side)
{
    const ump_ref ref = pick(side);

    if (side->plain.bead[ref].list)
        unlink_node(side, ref);
    if (side->plain.owner[ref])
        set_peer(side->other, side->plain.owner[ref], UMP_NIL);
    assert_ok(ump_free(side->pool, ref));
    plain_remove(&side->plain, &side->other->plain, ref);
    if (!below(side, 16))
        assert_refused(ump_free(side->pool, ref), UMP_ERR_NOT_LIVE, "pool", "not live");
}

static void walk(struct side *side)
{
    const uint32_t list = below(side, LISTS);
    const struct row *row = &side->plain.row[list];
    uint32_t place = 0;

    UMP_FOREACH (const struct bead, bead, side->pool, &side->lists[list])
        require(place < row->length && UMP_REF(bead) == row->ref[place++], "list %u differs", list);
    assert_int_equal(place, row->length);
    assert_int_equal(side->lists[list].tail, place ? row->ref[place - 1] : UMP_NIL);
}

static void sum(struct side *side)
{
    double expected = 0;

    FOR_LIVE (ref, &side->plain)
        expected += side->plain.bead[ref].value;
    assert_true(sum_of(side->pool, UMP_FIELD(struct bead, value)) == expected);
}

static void check_all(struct side *side)
{
    assert_int_equal(count_of(side->pool), side->plain.count);
    for (ump_ref ref = 1; ref <= CAPACITY; ref++) {
        require(ump_is_live(side->pool, ref) == side->plain.live[ref], "slot %u differs", ref);
        if (side->plain.live[ref])
            compare(side, ref, UMP_AT(const struct bead, side->pool, ref));
    }
    for (uint32_t list = 0; list < LISTS; list++) {
        const struct row *row = &side->plain.row[list];

        assert_int_equal(side->lists[list].head, row->length ? row->ref[0] : UMP_NIL);
        assert_int_equal(side->lists[list].tail, row->length ? row->ref[row->length - 1] : UMP_NIL);
    }
}

static void wait_for_all(struct side *side)
{
    (void)side;
    assert_ok(ump_wait());
}

static void launch_map(struct side *side)
{
    const uint32_t salt = any_word(side);

    assert_ok(stir_beads(side->pool, salt));
    FOR_LIVE (ref, &side->plain)
        bead_stir(&side->plain.bead[ref], ref, salt);
}

static void launch_reader(struct side *side)
{
    assert_ok(look_at_beads(side->pool, 0));
}

static void launch_on_both(struct side *side)
{
    const uint32_t salt = any_word(side), gives = below(side, 2);
    struct ump_pool *own = side->pool, *other = side->other->pool;

    assert_ok(gives ? give_to_peers(UMP_USES(UMP_READS(own), UMP_UPDATES(other)), salt)
                    : take_from_peers(UMP_USES(UMP_UPDATES(own), UMP_READS(other)), salt));
    FOR_LIVE (ref, &side->plain) {
        struct bead *bead = &side->plain.bead[ref], *peer = &side->other->plain.bead[bead->peer];

        if (bead->peer != UMP_NIL)
            (gives ? peer : bead)->value = bead->value + peer->value + salt;
    }
}

/* The library chooses the refs. They only have to be vacant. */
static void launch_allocating(struct side *side)
{
    struct plain *plain = &side->plain, *other = &side->other->plain;
    const uint32_t salt = any_word(side);
    ump_ref makers[CAPACITY];
    uint32_t count = 0;

    FOR_LIVE (ref, plain)
        if (plain->bead[ref].peer == UMP_NIL && bead_is_chosen(&plain->bead[ref], salt))
            makers[count++] = ref;
    if (other->count + count > CAPACITY) {
        launch_map(side);
        return;
    }
    assert_ok(make_peers(UMP_USES(UMP_UPDATES(side->pool), UMP_ALLOCATES(side->other->pool, count)),
                         salt));
    for (uint32_t i = 0; i < count; i++) {
        const ump_ref peer = UMP_AT(const struct bead, side->pool, makers[i])->peer;

        plain_add(other, peer, plain->bead[makers[i]].value + 1);
        plain_set_peer(plain, other, makers[i], peer);
    }
}

static void launch_freeing(struct side *side)
{
    struct plain *plain = &side->plain, *other = &side->other->plain;
    const uint32_t salt = any_word(side);

    assert_ok(free_peers(UMP_USES(UMP_UPDATES(side->pool), UMP_FREES(side->other->pool)), salt));
    FOR_LIVE (ref, plain) {
        const ump_ref peer = plain->bead[ref].peer;

        if (peer == UMP_NIL || !bead_is_chosen(&plain->bead[ref], salt) || other->bead[peer].list)
            continue;
        plain_set_peer(plain, other, ref, UMP_NIL);
        plain_remove(other, plain, peer);
    }
}

static struct ump_order *order_of(struct side *side)
{
    struct ump_order *order;

    assert_ok(ump_order_create(UMP_LISTS(side->pool, side->lists, LISTS), &order));
    return order;
}

static void sort(struct side *side)
{
    struct ump_order *order = order_of(side);
    const ump_status status = ump_order_sort(order, UMP_FIELD(struct bead, value), UMP_ASCENDING);

    ump_order_destroy(order);
    assert_ok(status);
    plain_sort(&side->plain);
}

static void compact(struct side *side)
{
    struct ump_order *order = below(side, 2) ? order_of(side) : NULL;
    struct ump_moves *moves;
    ump_ref moved[CAPACITY + 1];

    plain_compact(&side->plain, &side->other->plain, order != NULL, moved);
    assert_ok(order ? ump_order_compact(order, &moves) : ump_pool_compact(side->pool, &moves));
    for (ump_ref ref = 0; ref <= CAPACITY; ref++)
        require(ump_moved(moves, ref) == moved[ref], "node %u went elsewhere", ref);
    for (struct ump_list *list = side->lists; !order && list < side->lists + LISTS; list++)
        *list = (struct ump_list){ moved[list->head], moved[list->tail] };
    ump_moves_destroy(moves);
    ump_order_destroy(order);
}

static void reset(struct side *side)
{
    struct plain *other = &side->other->plain;

    assert_ok(forget_peers(side->other->pool, 0));
    assert_ok(ump_pool_reset(side->pool));
    FOR_LIVE (ref, other)
        other->bead[ref].peer = UMP_NIL;
    memset(other->owner, 0, sizeof other->owner);
    memset(&side->plain, 0, sizeof side->plain);
    memset(side->lists, 0, sizeof side->lists);
}

static void transfer(struct world *world,
                     ump_status (*call)(const char *, const struct ump_item *, size_t))
{
    struct side *a = &world->side[0], *b = &world->side[1];
    const struct ump_item items[] = {
        UMP_ITEM_POOL("a", a->pool),
        UMP_ITEM_POOL("b", b->pool),
        UMP_ITEM_LISTS("a's", a->pool, a->lists, LISTS),
        UMP_ITEM_LISTS("b's", b->pool, b->lists, LISTS),
    };

    assert_ok(call(PATH, items, COUNT_OF(items)));
}

static void save(struct side *side)
{
    const bool stays =
        uses_backend(side->world->setting, "mirror") && stats_of(side->pool).on_device;

    transfer(side->world, ump_save);
    assert_true(!stays || stats_of(side->pool).on_device);
    side->saved = side->plain;
    side->other->saved = side->other->plain;
    side->world->has_file = true;
}

static void open_pool(struct side *side, const char *backend)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct bead, next);

    config.back_link = offsetof(struct bead, previous);
    config.max_nodes = CAPACITY;
    config.backend = backend;
    side->pool = pool_open(config, NULL);
    side->first = ump_host_range(side->pool, 1, CAPACITY, UMP_READ_WRITE);
    assert_string_equal(stats_of(side->pool).backend, backend);
}

/* Into the same pool or a new one, which may have another back end and has no declared link. */
static void load(struct side *side)
{
    struct world *world = side->world;

    if (!world->has_file)
        save(side);
    for (side = world->side; side < world->side + 2; side++) {
        if (below(side, 2)) {
            assert_ok(ump_pool_reset(side->pool));
        } else {
            assert_ok(pool_close(side->pool));
            open_pool(side, below(side, 8) ? world->setting->backend : "host");
        }
        side->plain = side->saved;
    }
    transfer(world, ump_load);
}

/* clang-format off */
#define ANY_TIME(name, weight) { #name, name, weight, false }
#define WITH_NODES(name, weight) { #name, name, weight, true }

const struct step steps[] = {
    ANY_TIME(allocate, 150),       ANY_TIME(allocate_many, 2),   WITH_NODES(free_one, 190),
    WITH_NODES(link_or_unlink, 150), WITH_NODES(link_pools, 60), WITH_NODES(write_one, 60),
    WITH_NODES(read_one, 150),     ANY_TIME(walk, 20),           ANY_TIME(sum, 20),
    ANY_TIME(check_all, 10),       ANY_TIME(wait_for_all, 10),   ANY_TIME(launch_map, 70),
    ANY_TIME(launch_reader, 25),   ANY_TIME(launch_on_both, 45), ANY_TIME(launch_allocating, 6),
    ANY_TIME(launch_freeing, 14),  ANY_TIME(sort, 4),            ANY_TIME(compact, 7),
    ANY_TIME(reset, 1),            ANY_TIME(save, 3),            ANY_TIME(load, 3),
    { NULL, NULL, 0, false },
};
/* clang-format on */

void world_open(struct world *world, const struct setting *setting)
{
    world->setting = setting;
    world->seed = setting->seed;
    set_option("UMPOOL_BACKEND", NULL);
    /* A stream takes several chunks, and under the limit two full pools do not fit together. */
    set_option("UMPOOL_CHUNK", "8K");
    set_option("UMPOOL_BLOCK", "4K"); /* so that most touches take part of a pool */
    set_option("UMPOOL_DEVICE_LIMIT", setting->limited ? "40K" : NULL);
    for (int i = 0; i < 2; i++) {
        world->side[i].world = world;
        world->side[i].other = &world->side[!i];
        open_pool(&world->side[i], setting->backend);
    }
    for (struct side *side = world->side; side < world->side + 2; side++) {
        assert_ok(UMP_ADD_LINK(side->pool, struct bead, peer, side->other->pool));
        for (int i = 0; i < 4; i++)
            allocate_many(side);
    }
}

void world_check(struct world *world)
{
    check_all(&world->side[0]);
    check_all(&world->side[1]);
}
