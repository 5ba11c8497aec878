#include "kernels.h"

#include <umpool/kernel.h>

UMP_MAP(stir, struct item, item, uint32_t, salt)
{
    item->value = item->value * 31 + salt;
}

UMP_EACH(blend, struct item, item, uint32_t, salt)
{
    item->value += UMP_VIEW_AT(const struct item, UMP_VIEW(1), UMP_SELF)->value ^ salt;
}

UMP_EACH(breed, struct item, item, uint32_t, every)
{
    if (UMP_SELF % every == 1) {
        ump_view_free(UMP_VIEW(0), UMP_SELF);
    } else if (UMP_SELF % every < 4) {
        struct item *child = UMP_VIEW_AT(struct item, UMP_VIEW(0), ump_view_alloc(UMP_VIEW(0)));

        *child = *item;
        child->value++;
    }
}

UMP_ALONG(add_rank, struct item, item, uint32_t, times)
{
    item->value += times * UMP_RANK;
}

UMP_MAP(visit, const struct item, item, uint32_t, unused)
{
    (void)*(const volatile uint32_t *)&item->value;
}

UMP_PREDICATE(multiple_of, struct item, item, uint32_t, divisor)
{
    return item->value / 8 % divisor == 0;
}
