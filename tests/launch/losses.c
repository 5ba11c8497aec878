/* Calls that could lose nodes or values: removal into a list, compaction with no map, export. */
#include "growth.h"
#include "tests/algo/relinks.h"
#include "tests/algo/scans.h"

#define LEAVES 300

static struct forest plant_numbered(const struct setting *setting, uint32_t lists)
{
    struct forest forest =
        forest_plant(setting, (struct forest_shape){ LEAVES, lists, .holes = 40, .one_long = true,
                                                     .back_links = setting->index % 2 });
    struct leaf *leaves = leaves_by_rank(&forest);

    for (int rank = 0; rank < LEAVES; rank++)
        leaves[rank].i32 = rank;
    leaves_store(&forest, leaves);
    return forest;
}

/* The list must have `count` leaves, numbered from `first` on. */
static void expect_run(const struct forest *forest, const struct ump_list *list, int first,
                       int count)
{
    ump_ref previous = UMP_NIL;

    UMP_FOREACH (const struct leaf, leaf, forest->leaves, list) {
        assert_int_equal(leaf->i32, first++);
        assert_true(!forest->shape.back_links || leaf->previous == previous);
        previous = UMP_REF(leaf);
        count--;
    }
    assert_int_equal(count, 0);
    assert_int_equal(list->tail, previous);
}

CASE(removals_append)
{
    struct forest forest = plant_numbered(setting, 1);
    struct ump_order *order = forest_order(&forest);
    struct ump_list removed = UMP_LIST_INIT;
    const int ends[] = { 0, 1, 1, 2, 200, LEAVES, LEAVES };

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        assert_ok(ump_order_remove_if(order, lies_in((struct span){ 0, ends[i] }), &removed));
        expect_run(&forest, &removed, 0, ends[i]);
        expect_run(&forest, forest_list(&forest, 0), ends[i], LEAVES - ends[i]);
    }
    ump_order_destroy(order);
}

CASE(removals_refuse_a_bad_list)
{
    struct forest forest = plant_numbered(setting, 1);
    struct ump_order *order = forest_order(&forest);
    struct ump_list good = UMP_LIST_INIT;

    assert_ok(ump_order_remove_if(order, lies_in((struct span){ 0, 3 }), &good));
    assert_ok(ump_free(forest.leaves, ump_list_pop(forest.leaves, &good)));

    const struct ump_list bad[] = { *forest_list(&forest, 0),     { good.head, UMP_NIL },
                                    { UMP_NIL, good.tail },       { good.head, good.head },
                                    { forest.nth[0], good.tail }, { UINT32_MAX, UINT32_MAX } };

    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct ump_list list = bad[i];

        assert_invalid(ump_order_remove_if(order, lies_in((struct span){ 0, 9 }), &list), "leaves",
                       "UMP_LIST_INIT");
        assert_memory_equal(&list, &bad[i], sizeof list);
    }
    expect_run(&forest, &good, 1, 2);
    expect_run(&forest, forest_list(&forest, 0), 3, LEAVES - 3);
    assert_int_equal(ump_order_length(order), LEAVES - 3);
    ump_order_destroy(order);
}

CASE(compaction_strands_no_list)
{
    struct forest forest = plant_numbered(setting, 2);
    const struct leaf *leaves = leaves_by_rank(&forest);
    struct ump_list *known = forest_list(&forest, 0), *unknown = forest_list(&forest, 1);
    const int split = (int)forest.starts[1];
    struct ump_order *order;
    struct ump_moves *moves;

    assert_ok(ump_order_create(UMP_ONE_LIST(forest.leaves, known), &order));
    assert_invalid(ump_order_compact(order, NULL), "leaves", "whose head it does not know");
    assert_invalid(ump_pool_compact(forest.leaves, NULL), "leaves", "whose head it does not know");
    leaves_check(&forest, leaves);
    forest_check_links(&forest);
    assert_int_equal(ump_order_nth(order, 0), known->head);

    assert_ok(ump_order_compact(order, &moves));
    *unknown =
        (struct ump_list){ ump_moved(moves, unknown->head), ump_moved(moves, unknown->tail) };
    ump_moves_destroy(moves);
    /* Nothing moves now, so nothing can be stranded. */
    assert_ok(ump_order_compact(order, NULL));
    expect_run(&forest, known, 0, split);
    expect_run(&forest, unknown, split, LEAVES - split);
    ump_order_destroy(order);
}

/* A sprout as a program with pointers has it. */
struct shoot {
    ump_ref maker;
    uint32_t serial;
    struct shoot *next;
};

#define SHOOTS 4

/* Originals come from the array in turn, so that no address is used twice. */
static struct shoot shoots[4 * SHOOTS], *first_shoot;
static unsigned shoots_made, released; /* the second has a bit for each */

static void *make_shoot(size_t size)
{
    return size == sizeof *shoots ? &shoots[shoots_made++] : NULL;
}

static void release_shoot(void *shoot)
{
    released |= 1u << ((struct shoot *)shoot - shoots);
}

/* The pool is full, so a new node must take a freed slot. */
static struct ump_import import_shoots(void)
{
    struct ump_pointer_list list = UMP_POINTER_LIST(struct shoot, next, &first_shoot);
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(struct shoot);
    struct ump_import import;

    for (uint32_t i = 0; i < SHOOTS; i++)
        shoots[i] = (struct shoot){ 0, 10 * i, i + 1 < SHOOTS ? &shoots[i + 1] : NULL };
    first_shoot = shoots;
    shoots_made = SHOOTS;
    released = 0;
    list.allocate = make_shoot;
    list.release = release_shoot;
    config.max_nodes = SHOOTS;
    assert_ok(ump_pointers_import(&list, &config, &import));
    return import;
}

/* Lists every slot, and expects new originals for the refs from 1 to `fresh` only. */
static void export_shoots(struct ump_import *import, ump_ref fresh)
{
    assert_ok(ump_wait());
    import->list = (struct ump_list)UMP_LIST_INIT;
    for (ump_ref ref = 1; ref <= SHOOTS; ref++) {
        assert_ok(ump_list_append(import->pool, &import->list, ref));
        assert_ptr_equal(ump_pointers_original(import, ref),
                         ref <= fresh ? NULL : &shoots[ref - 1]);
    }
    for (int again = 0; again < 2; again++) {
        assert_ok(ump_pointers_export(import));
        assert_int_equal(released, (1u << fresh) - 1);

        const struct shoot *shoot = first_shoot;

        for (ump_ref ref = 1; ref <= SHOOTS; ref++, shoot = shoot->next) {
            assert_ptr_equal(shoot, &shoots[ref - 1 + (ref <= fresh ? SHOOTS : 0)]);
            assert_int_equal(shoot->serial, UMP_AT(const struct shoot, import->pool, ref)->serial);
            assert_int_equal(shoots[ref - 1].serial, 10 * (ref - 1));
        }
    }
    assert_ok(ump_pointers_close(import));
}

CASE(exports_see_a_slot_reused_by_either_side)
{
    struct ump_pool *makers =
        pool_open((struct ump_pool_config)UMP_POOL_CONFIG_UNLINKED(struct maker), "makers");
    const ump_ref maker = must_alloc(makers);

    for (int kernel_frees = 0; kernel_frees < 2; kernel_frees++) {
        for (int kernel_allocates = 0; kernel_allocates < 2; kernel_allocates++) {
            struct ump_import import = import_shoots();

            *UMP_AT(struct maker, makers, maker) = (struct maker){ .wanted = 1, .target = 1 };
            assert_ok(kernel_frees
                          ? free_targets(UMP_USES(UMP_READS(makers), UMP_FREES(import.pool)), 0)
                          : ump_free(import.pool, 1));
            if (kernel_allocates)
                assert_ok(grow(UMP_USES(UMP_UPDATES(makers), UMP_ALLOCATES(import.pool, 1)), 1));
            else
                UMP_AT(struct shoot, import.pool, must_alloc(import.pool))->serial = 77;
            /* A later launch must not wipe out the record. */
            assert_ok(churn(UMP_USES(UMP_UPDATES(makers), UMP_ALLOCATES(import.pool, 1)), 0));
            export_shoots(&import, 1);
        }
    }
}

CASE(exports_see_a_slot_reused_within_a_kernel)
{
    struct ump_import import = import_shoots();

    assert_ok(copy_sprouts(UMP_USES(UMP_ALLOCATES(import.pool, SHOOTS)), true));
    export_shoots(&import, SHOOTS);
}

CASE_FILE("losses", ALWAYS(removals_append), ALWAYS(removals_refuse_a_bad_list),
          ALWAYS(compaction_strands_no_list), ALWAYS(exports_see_a_slot_reused_by_either_side),
          ALWAYS(exports_see_a_slot_reused_within_a_kernel))
