#pragma once

#include <umpool.h>

struct cell {
    int64_t value;
    ump_ref next, previous;
};

struct page {
    int64_t first;
    char middle[(1 << 20) - 16];
    int64_t last;
};

struct table {
    bool wanted[UMP_PREDICATE_ARGS_MAX];
};

UMP_DECLARE_PREDICATE(is_in_table, struct cell, struct table);
UMP_DECLARE_MAP(add_to_cells, struct cell, int64_t);
UMP_DECLARE_EACH(add_to_each_cell, struct cell, int64_t);
UMP_DECLARE_MAP(mark_pages, struct page, int64_t);
UMP_DECLARE_EACH(mark_each_page, struct page, int64_t);
UMP_DECLARE_ALONG(note_list_lengths, struct cell, int);
