#include "linked.h"

#include <umpool/kernel.h>

UMP_MAP(add_to_values, struct item, item, int32_t, amount)
{
    item->value += amount;
}

UMP_MAP(set_tallies, struct owner, owner, int32_t, offset)
{
    owner->tally = numbers_for((int32_t)UMP_SELF + offset);
}

UMP_EACH(total_lists, struct owner, owner, int64_t, start)
{
    owner->total = start;
    UMP_VIEW_FOREACH (const struct item, item, UMP_VIEW(1), &owner->items)
        owner->total += item->value;
}

UMP_EACH(report_to_owners, struct item, item, int, unused)
{
    struct owner *owner = UMP_VIEW_AT(struct owner, UMP_VIEW(1), item->owner);
    const struct numbers numbers = numbers_for(item->value);

    ump_atomic_add_i32(&owner->tally.i32, numbers.i32);
    ump_atomic_add_u32(&owner->tally.u32, numbers.u32);
    ump_atomic_add_i64(&owner->tally.i64, numbers.i64);
    ump_atomic_add_u64(&owner->tally.u64, numbers.u64);
    ump_atomic_add_float(&owner->tally.f32, numbers.f32);
    ump_atomic_add_double(&owner->tally.f64, numbers.f64);
    item->seen = (int32_t)ump_atomic_exchange_u32(&owner->chain, UMP_SELF);
    if (ump_atomic_cas_u32(&owner->winner, UMP_NIL, UMP_SELF) == UMP_NIL)
        ump_atomic_add_u32(&owner->wins, 1);
}

/*
 * Items with odd values go to `odd`, in order. The rest are reversed, and then the first two of
 * those change places.
 */
UMP_EACH(rearrange, struct owner, owner, int, unused)
{
    const struct ump_view view = UMP_VIEW(1);
    struct ump_list reversed = UMP_LIST_INIT;
    ump_ref ref;

    UMP_VIEW_FOREACH (const struct item, item, view, &owner->items) {
        if (item->value % 2 == 0)
            continue;
        ump_view_remove(view, &owner->items, UMP_REF(item));
        ump_view_append(view, &owner->odd, UMP_REF(item));
    }
    while ((ref = ump_view_pop(view, &owner->items)) != UMP_NIL)
        ump_view_push(view, &reversed, ref);
    ump_view_splice(view, &owner->items, UMP_NIL, &reversed);
    if (owner->items.head != owner->items.tail) {
        ref = ump_view_remove_after(view, &owner->items, UMP_NIL);
        ump_view_insert_after(view, &owner->items, owner->items.head, ref);
    }
}

UMP_EACH(tell_next, const struct item, item, int, unused)
{
    if (item->next != UMP_NIL)
        UMP_VIEW_AT(struct item, UMP_VIEW(1), item->next)->seen = item->value;
}

UMP_EACH(count_others, struct owner, owner, int, others)
{
    owner->total = 0;
    for (int use = 1; use <= others; use++)
        for (uint64_t slot = 0; slot < UMP_VIEW(use).slots + 40; slot++)
            owner->total += ump_view_live(UMP_VIEW(use), slot);
}
