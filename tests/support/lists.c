#include "lists.h"

#include "check.h"

void assert_list(struct ump_pool *pool, struct ump_list list, const ump_ref *refs, size_t count)
{
    ump_ref ref = list.head, previous = UMP_NIL;
    struct ump_view view;
    uint64_t length;

    assert_ok(ump_host_view(pool, UMP_READ, &view));
    for (size_t i = 0; i < count; i++) {
        require(ref == refs[i], "node %zu of %zu is ref %u, not %u", i, count, ref, refs[i]);
        assert_int_equal(ump_view_previous(view, &list, ref), previous);
        previous = ref;
        ref = ump_view_next(view, ref);
    }
    assert_int_equal(ref, UMP_NIL);
    assert_int_equal(list.tail, previous);
    assert_ok(ump_list_length(pool, &list, &length));
    assert_int_equal(length, count);
}
