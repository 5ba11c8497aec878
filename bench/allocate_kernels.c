#include "allocate_kernels.h"

#include <umpool/kernel.h>

static inline UMP_HOST_DEVICE ump_ref new_parcel(struct ump_view view, uint32_t maker)
{
    const ump_ref ref = ump_view_alloc(view);

    if (ref != UMP_NIL)
        *UMP_VIEW_AT(struct parcel, view, ref) = parcel_of(maker);
    return ref;
}

UMP_EACH(make_parcel, const struct maker, maker, int, unused)
{
    new_parcel(UMP_VIEW(1), UMP_SELF);
}

UMP_EACH(make_and_free, struct maker, maker, int, unused)
{
    const ump_ref ref = new_parcel(UMP_VIEW(1), UMP_SELF);

    ump_view_free(UMP_VIEW(1), ref);
    maker->served = ref != UMP_NIL;
}

UMP_EACH(make_ballast, const struct maker, maker, uint32_t, count)
{
    for (uint32_t i = 0; i < count; i++)
        new_parcel(UMP_VIEW(1), 0);
}

UMP_EACH(thin_ballast, const struct parcel, parcel, uint32_t, one_in)
{
    if (scramble(UMP_SELF) % one_in == 0)
        ump_view_free(UMP_VIEW(0), UMP_SELF);
}

UMP_EACH(deliver, const struct parcel, parcel, uint32_t, makers)
{
    if (!parcel->maker)
        return;
    if (parcel->maker <= makers && is_intact(parcel))
        ump_atomic_exchange_u32(&UMP_VIEW_AT(struct maker, UMP_VIEW(1), parcel->maker)->served, 1);
    ump_view_free(UMP_VIEW(0), UMP_SELF);
}

UMP_MAP(forget, struct maker, maker, int, unused)
{
    maker->served = 0;
}
