#include "kernels.h"

#include <umpool/allocate.h>
#include <umpool/kernel.h>
#include <umpool/trial.h>

UMP_MAP(add_to_cells, struct cell, cell, uint32_t, amount)
{
    cell->value += amount;
}

UMP_EACH(breed, const struct cell, cell, int, unused)
{
    const ump_ref ref = ump_view_alloc(UMP_VIEW(1));

    (void)unused;
    if (ref != UMP_NIL)
        UMP_VIEW_AT(struct cell, UMP_VIEW(1), ref)->value = cell->value;
}

UMP_TRIAL(multiples, trial, struct cell, next, uint32_t, factor)
{
    ump_record_int(trial, 0, (int64_t)trial->number * *factor);
}
