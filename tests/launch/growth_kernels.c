#include "growth.h"

#include <umpool/kernel.h>

static inline UMP_HOST_DEVICE ump_ref new_sprout(struct ump_view view, ump_ref maker,
                                                 uint32_t serial)
{
    const ump_ref ref = ump_view_alloc(view);

    if (ref != UMP_NIL) {
        UMP_VIEW_AT(struct sprout, view, ref)->maker = maker;
        UMP_VIEW_AT(struct sprout, view, ref)->serial = serial;
    }
    return ref;
}

/* Neighbours differ in their pool, in their number of turns and in the call that they reach. */
UMP_EACH(grow, struct maker, maker, uint32_t, pools)
{
    const struct ump_view view = UMP_VIEW(1 + UMP_SELF % pools);

    for (uint32_t i = 0; i < maker->wanted; i++) {
        ump_ref ref;

        if ((UMP_SELF + i) % 3) {
            ref = new_sprout(view, UMP_SELF, maker->made);
        } else {
            ref = new_sprout(view, UMP_SELF, maker->made);
            maker->faults += ref != UMP_NIL && ref == maker->list.tail;
        }
        if (ref != UMP_NIL) {
            ump_view_append(view, &maker->list, ref);
            maker->made++;
        }
    }
}

UMP_EACH(prune, struct maker, maker, int, unused)
{
    UMP_VIEW_FOREACH (const struct sprout, sprout, UMP_VIEW(1), &maker->list)
        ump_view_free(UMP_VIEW(1), UMP_REF(sprout));
    maker->list.head = maker->list.tail = UMP_NIL;
    maker->made = 0;
}

UMP_EACH(free_targets, const struct maker, maker, int, unused)
{
    ump_view_free(UMP_VIEW(1), maker->target);
}

UMP_EACH(push_to_targets, struct maker, maker, int, unused)
{
    struct ump_list *list = &UMP_VIEW_AT(struct maker, UMP_VIEW(0), maker->target)->list;

    for (uint32_t i = 0; i < maker->wanted; i++)
        ump_view_push_shared(UMP_VIEW(1), list, new_sprout(UMP_VIEW(1), UMP_SELF, i));
}

/* Volatile, or the compiler would take it that nobody else writes the node. */
static inline UMP_HOST_DEVICE uint32_t restamp(struct ump_view view, ump_ref ref, uint32_t stamp)
{
    volatile uint8_t *bytes = UMP_VIEW_AT(uint8_t, view, ref);
    uint32_t changed = 0;

    for (uint32_t i = 0; i < view.stride; i++) {
        const uint8_t byte = (uint8_t)(stamp >> i % 4 * 8);

        changed |= bytes[i] != byte;
        bytes[i] = byte;
    }
    return changed;
}

UMP_EACH(churn, struct maker, maker, uint32_t, count)
{
    const struct ump_view view = UMP_VIEW(1);
    ump_ref held = UMP_NIL;

    for (uint32_t i = 0; i <= count; i++) {
        const ump_ref ref = i < count ? ump_view_alloc(view) : UMP_NIL;

        if (ref != UMP_NIL) {
            restamp(view, ref, UMP_SELF);
            maker->made++;
        }
        maker->faults += i < count && (ref == UMP_NIL || ref == held);
        if (held != UMP_NIL)
            maker->faults += restamp(view, held, UMP_SELF);
        ump_view_free(view, held);
        held = ref;
    }
}

UMP_EACH(copy_sprouts, struct sprout, sprout, bool, dies)
{
    const struct sprout old = *sprout;

    if (dies)
        ump_view_free(UMP_VIEW(0), UMP_SELF);
    new_sprout(UMP_VIEW(0), old.maker, old.serial + 1);
}
