/* A progress bar: one line of a terminal, drawn again in place. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UMP_BAR_MOST_COLUMNS 100

struct ump_bar_line {
    char text[UMP_BAR_MOST_COLUMNS + 1];
};

/* Narrower than `columns`, so that it never wraps. A `rate` of 0 means not known yet. */
struct ump_bar_line ump_bar_line(uint64_t done, uint64_t total, double rate, int columns);

/* Draws on stderr, if that is a terminal and the process is not a background job. */
bool ump_bar_draw(uint64_t done, uint64_t total, double rate);
void ump_bar_erase(void);
