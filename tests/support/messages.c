#include "messages.h"

#include "tests/support/check.h"
#include <stdio.h>
#include <string.h>

static char lines[1 << 16];

static void record(enum ump_log_level level, const char *message, void *data)
{
    static const char *const labels[] = { "off", "error", "warn", "info", "debug" };
    size_t length = strlen(lines);

    (void)data;
    snprintf(lines + length, sizeof lines - length, "%s: %s\n", labels[level], message);
}

void record_messages(void)
{
    lines[0] = '\0';
    ump_set_log_handler(record, NULL);
}

size_t count_in(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

size_t count_messages(const char *part)
{
    require(strlen(lines) + 1 < sizeof lines, "more messages than can be kept");
    return count_in(lines, part);
}
