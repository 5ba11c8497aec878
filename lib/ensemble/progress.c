/* The progress bar, and the meter that feeds it and the program's handler. */
#include "ensemble/scheduler.h"

#include "base/log.h"
#include "base/util.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The longest text beside the gauge, so that the gauge keeps its size. */
#define WORDS_WIDTH 52
#define LEAST_GAUGE 10

struct words {
    char text[32];
};

/* Three digits, such as "12.3M". */
static struct words amount(double value)
{
    static const char *const units[] = { "", "k", "M", "G", "T", "P", "E" };
    struct words words;
    size_t unit = 0;

    for (; value >= 999.5 && unit + 1 < UMP_COUNT(units); unit++)
        value /= 1000;
    snprintf(words.text, sizeof words.text, "%.3g%s", value, units[unit]);
    return words;
}

static struct words duration(double seconds)
{
    struct words words;
    int whole = (int)ceil(fmin(seconds, 1e9));

    if (whole < 3600)
        snprintf(words.text, sizeof words.text, "%d:%02d", whole / 60, whole % 60);
    else if (whole < 100 * 3600)
        snprintf(words.text, sizeof words.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                 whole % 60);
    else
        snprintf(words.text, sizeof words.text, "%.16s days", amount(seconds / 86400).text);
    return words;
}

struct ump_bar_line ump_bar_line(uint64_t done, uint64_t total, double rate, int columns)
{
    size_t width = ump_clamp((size_t)columns, 1, UMP_BAR_MOST_COLUMNS) - 1;
    /* Rounded down, so that 100% means finished. */
    unsigned permille = done < total ? (unsigned)((unsigned __int128)done * 1000 / total) : 1000;
    char gauge[UMP_BAR_MOST_COLUMNS] = "", speed[80] = "", whole[3 * UMP_BAR_MOST_COLUMNS];
    struct ump_bar_line line = { "" };

    if (width >= WORDS_WIDTH + LEAST_GAUGE) {
        size_t cells = width - WORDS_WIDTH - 3;

        gauge[0] = '[';
        memset(gauge + 1, '.', cells);
        memset(gauge + 1, '#', cells * permille / 1000);
        memcpy(gauge + 1 + cells, "] ", 3);
    }
    if (rate > 0)
        snprintf(speed, sizeof speed, ", %s/s, %s left", amount(rate).text,
                 duration((double)(total - done) / rate).text);
    snprintf(whole, sizeof whole, "%s%u.%u%% of %s trials%s", gauge, permille / 10, permille % 10,
             amount((double)total).text, speed);
    memcpy(line.text, whole, strnlen(whole, width));
    return line;
}

/* 0 if stderr is not a terminal, or the process is a background job. */
static int terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize size;

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || (kind && !strcmp(kind, "dumb")))
        return 0;

    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    if (foreground > 0 && foreground != getpgrp())
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

/* Draws on stderr, if that is a terminal and the process is not a background job. */
static bool draw_bar(uint64_t done, uint64_t total, double rate)
{
    int columns = terminal_columns();

    if (!columns)
        return false;
    /* With the cursor left at the start, other output overwrites the bar and does not follow it. */
    fprintf(stderr, "\r%s\033[K\r", ump_bar_line(done, total, rate, columns).text);
    fflush(stderr);
    return true;
}

static void erase_bar(void)
{
    if (terminal_columns()) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
}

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

    meter->recent_trials = kept * meter->recent_trials + (double)(finished - progress->finished);
    meter->recent_seconds = kept * meter->recent_seconds + seconds;
    meter->counted = now;
    progress->finished = finished;
    progress->rate = meter->recent_trials / meter->recent_seconds;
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
    meter->shown = draw_bar(progress->finished, progress->trials, progress->rate);
}

void ump_meter_hide(struct ump_meter *meter)
{
    if (!meter->shown)
        return;
    erase_bar();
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
