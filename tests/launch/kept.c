/* A pointer to a node stays good across launches, on every back end and under every policy. */
#include "tests/launch/mistakes.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define THREADS 4

struct scene {
    struct ump_pool *pool;
    struct ump_list list;
    struct leaf *node; /* by ref */
    ump_ref count;
};

/* One list in slot order, of `bytes` in all. Each node's id is its ref. */
static struct scene open_scene(size_t bytes)
{
    struct scene s = { pool_open((struct ump_pool_config)UMP_POOL_CONFIG(struct leaf, next),
                                 "kept"),
                       .count = (ump_ref)(bytes / sizeof(struct leaf)) };

    for (ump_ref ref = 1; ref <= s.count; ref++) {
        *UMP_AT(struct leaf, s.pool, must_alloc(s.pool)) = (struct leaf){ .id = ref };
        assert_ok(ump_list_append(s.pool, &s.list, ref));
    }
    s.node = UMP_AT(struct leaf, s.pool, 1) - 1;
    return s;
}

/* A small pool is not page-locked at first, and a large one is. */
static void at_both_sizes(void (*run)(struct scene *s))
{
    static const size_t sizes[] = { 200 << 10, 3 << 20 };

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct scene s = open_scene(sizes[i]);

        run(&s);
        assert_ok(pool_close(s.pool));
    }
}

static void read_and_write(struct scene *s)
{
    const double all = (double)s->count * (s->count + 1) / 2;

    for (ump_ref step = 1; step <= 6; step++) {
        const ump_ref at = step * (s->count / 7);

        assert_ok(cut_by_map(s->pool, (struct shortcut){ at, step }));
        assert_int_equal(s->node[at].next, step);
        s->node[s->count - at].id += 10;
        assert_true(sum_of(s->pool, UMP_FIELD(struct leaf, id)) == all + 11 * step - 1);
        s->node[s->count - at].id += 1; /* a sum must not hide the next write */
        assert_true(sum_of(s->pool, UMP_FIELD(struct leaf, id)) == all + 11 * step);
    }
}

CASE(reads_see_the_kernel_and_writes_reach_it)
{
    at_both_sizes(read_and_write);
}

static void write_through_read_access(struct scene *s)
{
    struct ump_view view;

    assert_ok(cut_by_map(s->pool, (struct shortcut){ 0 }));
    ((struct leaf *)UMP_AT(const struct leaf, s->pool, 5))->id = 1005;
    assert_ok(cut_by_map(s->pool, (struct shortcut){ 0 }));
    assert_ok(ump_host_view(s->pool, UMP_READ, &view));
    ((struct leaf *)view.base)[s->count].id = 7;
    assert_ok(cut_by_map(s->pool, (struct shortcut){ 0 }));
    assert_int_equal(UMP_AT(const struct leaf, s->pool, 5)->id, 1005);
    assert_int_equal(UMP_AT(const struct leaf, s->pool, s->count)->id, 7);
}

CASE(a_write_through_a_const_pointer_or_a_read_view_is_kept)
{
    at_both_sizes(write_through_read_access);
}

CASE(a_write_by_a_kernel_that_declared_a_read_is_seen)
{
    const struct scene s = open_scene(200 << 10);

    for (ump_ref step = 1; step <= 6; step++) {
        assert_ok(cut_by_each(UMP_USES(UMP_READS(s.pool)), (struct shortcut){ 9, step }));
        assert_int_equal(s.node[9].next, step);
    }
}

static uint32_t length_by(struct ump_order *order)
{
    uint32_t counts[1];

    assert_ok(ump_histogram(order, UMP_FIELD(struct leaf, id), 0, 1e9, 1, counts, NULL));
    return counts[0];
}

CASE(an_order_follows_links_that_kept_pointers_write)
{
    struct scene s = open_scene(200 << 10);
    struct ump_order *order;

    assert_ok(ump_order_create(UMP_ONE_LIST(s.pool, &s.list), &order));
    s.node[1].next = 3;
    assert_int_equal(length_by(order), s.count - 1);
    s.node[3].next = 5;
    assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
    assert_int_equal(length_by(order), s.count - 2);
    s.node[5].next = 7;
    assert_int_equal(length_by(order), s.count - 3);
    ump_order_destroy(order);
}

CASE(the_callers_memory_may_lie_in_a_node)
{
    struct scene s = open_scene(200 << 10), other = open_scene(200 << 10);
    struct leaf *const homes[] = { &s.node[s.count - 1], &other.node[9] };

    s.node[s.count - 2].next = UMP_NIL;
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        struct ump_list *list = (struct ump_list *)homes[i];
        struct ump_order *order;
        const ump_ref ends[] = { 1, s.count - 2 };

        *list = (struct ump_list){ ends[i], ends[!i] };
        assert_ok(ump_order_create(UMP_ONE_LIST(s.pool, list), &order));
        assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
        assert_ok(cut_by_map(other.pool, (struct shortcut){ 0 }));
        assert_ok(ump_order_reverse(order));
        assert_int_equal(list->head, ends[!i]);
        assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
        assert_ok(cut_by_map(other.pool, (struct shortcut){ 0 }));
        assert_ok(ump_reduce(order, UMP_MAXIMUM, UMP_FIELD(struct leaf, id), &homes[i][1].id,
                             sizeof homes[i]->id));
        assert_int_equal(homes[i][1].id, s.count - 2);
        assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
        assert_ok(
            ump_histogram(order, UMP_FIELD(struct leaf, id), 0, 1e9, 1, &homes[i]->u32, NULL));
        assert_int_equal(homes[i]->u32, s.count - 2);
        assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));

        const uint64_t on_cpu = stats_of(s.pool).cpu_launches;

        assert_ok(cut_along(order, UMP_USES(UMP_READS(s.pool)), (struct shortcut){ 0 }));
        assert_true(!on_mirror(setting) || memory_is_short(setting) ||
                    !uses_policy(setting, "resident") || stats_of(s.pool).cpu_launches == on_cpu);
        ump_order_destroy(order);
    }
    assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
    assert_ok(ump_node_read(s.pool, 20, &s.node[s.count]));
    assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
    assert_ok(ump_node_write(s.pool, 1, &s.node[s.count]));
    assert_int_equal(s.node[1].id, 20);
}

struct toucher {
    const struct scene *scene;
    ump_ref first, cut, wrong;
};

static void *touch_every_fourth(void *argument)
{
    struct toucher *t = argument;

    for (ump_ref ref = t->first; ref < t->scene->count; ref += THREADS * 16) {
        struct leaf *node =
            t->first % 2 ? &t->scene->node[ref] : UMP_AT(struct leaf, t->scene->pool, ref);

        t->wrong += node->next != (ref == t->cut ? UMP_NIL : ref + 1);
        node->u32++;
    }
    return NULL;
}

static void touch_from_threads(struct scene *s)
{
    for (ump_ref round = 1; round <= 3; round++) {
        const ump_ref cut = 1 + round * THREADS * 16;
        struct toucher touchers[THREADS];
        pthread_t threads[THREADS];

        assert_ok(cut_by_map(s->pool, (struct shortcut){ cut, UMP_NIL }));
        for (ump_ref i = 0; i < THREADS; i++) {
            touchers[i] = (struct toucher){ s, i + 1, cut, 0 };
            assert_int_equal(pthread_create(&threads[i], NULL, touch_every_fourth, &touchers[i]),
                             0);
        }
        for (ump_ref i = 0; i < THREADS; i++)
            assert_int_equal(pthread_join(threads[i], NULL) | (int)touchers[i].wrong, 0);
        s->node[cut].next = cut + 1;
    }
    for (ump_ref ref = 1; ref < s->count; ref++)
        assert_int_equal(s->node[ref].u32, (ref - 1) % (THREADS * 16) < THREADS ? 3 : 0);
}

CASE(threads_fault_at_once)
{
    at_both_sizes(touch_from_threads);
}

CASE(a_range_can_be_given_to_a_system_call)
{
    const struct scene s = open_scene(3 << 20);
    const size_t count = (128 << 10) / sizeof(struct leaf);
    FILE *file = tmpfile();

    assert_ok(cut_by_map(s.pool, (struct shortcut){ 100, 42 }));
    assert_int_equal(
        fwrite(ump_host_range(s.pool, 100, count, UMP_READ), sizeof(struct leaf), count, file),
        count);
    rewind(file);
    assert_int_equal(fread(ump_host_range(s.pool, s.count - (ump_ref)count, count, UMP_READ_WRITE),
                           sizeof(struct leaf), count, file),
                     count);
    fclose(file);
    assert_ok(cut_by_map(s.pool, (struct shortcut){ 0 }));
    assert_int_equal(s.node[s.count - count].next, 42);
    assert_int_equal(s.node[s.count - 1].id, 99 + count);

    assert_null(ump_host_range(s.pool, UMP_NIL, 1, UMP_READ));
    assert_logged("'kept'", "do not lie within");
    assert_null(ump_host_range(s.pool, 2, SIZE_MAX, UMP_READ));
    assert_logged("'kept'", "do not lie within");
    assert_null(ump_host_range(s.pool, 1, 1, 0));
    assert_logged("'kept'", "no ump_access");
}

CASE_FILE("kept", ALWAYS(reads_see_the_kernel_and_writes_reach_it),
          ALWAYS(a_write_through_a_const_pointer_or_a_read_view_is_kept),
          ALWAYS(a_write_by_a_kernel_that_declared_a_read_is_seen),
          ALWAYS(an_order_follows_links_that_kept_pointers_write),
          ALWAYS(the_callers_memory_may_lie_in_a_node), ALWAYS(threads_fault_at_once),
          ALWAYS(a_range_can_be_given_to_a_system_call))
