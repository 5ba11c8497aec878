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

UMP_PREDICATE(is_in_table, struct cell, cell, struct table, table)
{
    return table.wanted[cell->value - 1];
}

UMP_ALONG(note_list_lengths, struct cell, cell, int, unused)
{
    const uint32_t list = ump_order_view_list_of(UMP_ORDER, UMP_RANK);

    cell->value = ump_order_view_start(UMP_ORDER, list + 1) - ump_order_view_start(UMP_ORDER, list);
}
