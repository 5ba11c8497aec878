#include "kernels.h"

#include <umpool/kernel.h>

UMP_MAP(add_to_cells, struct cell, cell, int64_t, amount)
{
    cell->value += amount;
}

UMP_EACH(add_to_each_cell, struct cell, cell, int64_t, amount)
{
    cell->value += amount;
}

UMP_MAP(mark_pages, struct page, page, int64_t, amount)
{
    page->last = page->first + amount;
}

UMP_EACH(mark_each_page, struct page, page, int64_t, factor)
{
    page->last *= factor;
}
