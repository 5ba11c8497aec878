#include "ensemble/meter.h"

#include "base/log.h"
#include "ensemble/bar.h"
#include <math.h>

#define FADE_SECONDS 10.0
#define FIRST_DRAW_SECONDS 0.5
#define DRAW_SECONDS 0.2

void ump_meter_start(struct ump_meter *meter, const struct ump_run_config *config, uint64_t trials,
                     uint64_t finished, int ranks)
{
    const double now = ump_seconds();

    *meter = (struct ump_meter){
        .config = config,
        .progress = { .size = sizeof meter->progress,
                      .trials = trials,
                      .finished = finished,
                      .resumed = finished,
                      .seconds_left = finished < trials ? -1 : 0,
                      .ranks = ranks },
        .began = now,
        .counted = now,
        .called = -INFINITY,
        .drawn = -INFINITY,
    };
}

void ump_meter_count(struct ump_meter *meter, uint64_t finished)
{
    struct ump_progress *progress = &meter->progress;
    const double now = ump_seconds(), seconds = fmax(now - meter->counted, 1e-9);
    const double kept = exp(-seconds / FADE_SECONDS);

    meter->lately_trials = kept * meter->lately_trials + (double)(finished - progress->finished);
    meter->lately_seconds = kept * meter->lately_seconds + seconds;
    meter->counted = now;
    progress->finished = finished;
    progress->rate = meter->lately_trials / meter->lately_seconds;
    progress->seconds_left = (double)(progress->trials - finished) / progress->rate;
}

void ump_meter_draw(struct ump_meter *meter)
{
    const struct ump_progress *progress = &meter->progress;
    const double now = ump_seconds();

    if (!meter->config->bar || !ump_log_wants(UMP_LOG_WARN) ||
        now - meter->began < FIRST_DRAW_SECONDS || now - meter->drawn < DRAW_SECONDS)
        return;
    meter->drawn = now;
    meter->shown = ump_bar_draw(progress->finished, progress->trials, progress->rate);
}

void ump_meter_hide(struct ump_meter *meter)
{
    if (!meter->shown)
        return;
    ump_bar_erase();
    meter->shown = false;
    meter->drawn = -INFINITY;
}

bool ump_meter_call(struct ump_meter *meter, uint64_t saved, bool last)
{
    const struct ump_run_config *config = meter->config;
    const double now = ump_seconds();

    if (!config->progress || (!last && now - meter->called < config->progress_seconds))
        return true;
    ump_meter_hide(meter);
    meter->called = now;
    meter->progress.saved = saved;
    meter->progress.seconds = now - meter->began;
    meter->progress.last = last;
    return config->progress(&meter->progress, config->progress_data);
}
