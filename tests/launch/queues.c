/* <umpool/queue.h> inside a kernel, and an imported pointer list that a kernel changes. */
#include "linked.h"
#include "tests/pointers/queue_model.h"
#include "tests/support/conformance.h"

#define SCRIPTS 4

CASE(scripts_match_sys_queue)
{
    const struct ump_pool_config of_scripts = UMP_POOL_CONFIG_UNLINKED(struct script);
    const struct ump_pool_config of_members = UMP_POOL_CONFIG_UNLINKED(struct member);
    struct ump_pool *scripts = pool_open(of_scripts, "scripts");
    struct ump_pool *members = pool_open(of_members, "members");
    struct twins *twins = scratch(SCRIPTS, sizeof *twins);
    uint64_t seed = setting->seed;
    struct ump_view view;

    for (int i = 0; i < SCRIPTS; i++) {
        struct script *script = UMP_AT(struct script, scripts, must_alloc(scripts));

        *script = (struct script){ 0 };
        twins_init(&twins[i], members);
        for (int step = 0; step < SCRIPT_OPS; step++)
            script->op[step] = twins_step(&twins[i], &seed);
    }
    assert_ok(run_scripts(UMP_USES(UMP_UPDATES(scripts), UMP_UPDATES(members)), 0));
    assert_ok(ump_host_view(members, UMP_READ, &view));
    for (ump_ref i = 0; i < SCRIPTS; i++) {
        const struct script *script = UMP_AT(const struct script, scripts, i + 1);

        assert_int_equal(script->digest, twins_digest(&twins[i]));
        assert_int_equal(digest_of(view, &script->heads), script->digest);
    }
}

CASE(export_waits_for_a_launch)
{
    /* The size of an item, with its value in the same place. */
    struct __attribute__((packed, aligned(4))) old_item {
        int32_t value, unused[2];
        struct old_item *next;
    } *items = scratch(100, sizeof *items), *head = items;
    const struct ump_pointer_list list = UMP_POINTER_LIST(struct old_item, next, &head);
    struct ump_import import;

    for (int i = 0; i < 100; i++)
        items[i] = (struct old_item){ .value = i, .next = i < 99 ? &items[i + 1] : NULL };
    assert_ok(ump_pointers_import(&list, NULL, &import));
    assert_ok(add_to_values(import.pool, 7));
    assert_ok(ump_pointers_export(&import));
    assert_ok(ump_pointers_close(&import));
    for (int i = 0; i < 100; i++, head = head->next) {
        require(head == &items[i], "node %d is out of place", i);
        assert_int_equal(head->value, i + 7);
    }
    assert_null(head);
}

CASE_FILE("queues", ALWAYS(scripts_match_sys_queue), ALWAYS(export_waits_for_a_launch))
