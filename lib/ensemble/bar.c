#include "ensemble/bar.h"

#include "base/util.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WORDS_WIDTH                                                              \
    52 /* of all but the gauge, at its longest, so that the gauge keeps its size \
        */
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

/* Its width, or 0 if nobody is watching. */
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

bool ump_bar_draw(uint64_t done, uint64_t total, double rate)
{
    int columns = terminal_columns();

    if (!columns)
        return false;
    /* With the cursor left at the start, other output overwrites the bar and does not follow it. */
    fprintf(stderr, "\r%s\033[K\r", ump_bar_line(done, total, rate, columns).text);
    fflush(stderr);
    return true;
}

void ump_bar_erase(void)
{
    if (terminal_columns()) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
}
