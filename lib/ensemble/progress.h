/* Reports a run's progress: measures its rate, draws the bar and calls the program's handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <umpool/run.h>

#define UMP_BAR_MOST_COLUMNS 100

struct ump_bar_line {
    char text[UMP_BAR_MOST_COLUMNS + 1];
};

/* Narrower than `columns`, so that it never wraps. A `rate` of 0 means not known yet. */
struct ump_bar_line ump_bar_line(uint64_t done, uint64_t total, double rate, int columns);

struct ump_meter {
    const struct ump_run_config *config;
    struct ump_progress progress;
    double began, counted, called, drawn; /* when each last happened */
    double recent_trials, recent_seconds; /* exponentially decaying sums */
    bool shown;                           /* the bar is on the screen */
};

void ump_meter_start(struct ump_meter *meter, const struct ump_run_config *config, uint64_t trials,
                     uint64_t finished, int ranks);
void ump_meter_count(struct ump_meter *meter, uint64_t finished);

/* These act only if it is time, or the run has ended. The second returns false to stop the run. */
void ump_meter_draw(struct ump_meter *meter);
bool ump_meter_call(struct ump_meter *meter, uint64_t saved, bool last);

/* Clears the line for a message. The next draw brings the bar back. */
void ump_meter_hide(struct ump_meter *meter);
