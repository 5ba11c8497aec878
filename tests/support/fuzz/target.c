#include "target.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX], path[PATH_MAX + 8];
static unsigned errors;

void give_up(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\nlast failure: %s\n", file, line, condition,
            ump_last_message());
    abort();
}

void insist_on_plain(const char *message)
{
    insist(*message);
    for (; *message; message++)
        insist((unsigned char)*message >= ' ' && *message != 0x7f);
}

static void hear(enum ump_log_level level, const char *message, void *data)
{
    (void)data;
    insist_on_plain(message);
    errors += level == UMP_LOG_ERROR;
}

unsigned hear_messages(void)
{
    const unsigned heard = errors;

    errors = 0;
    ump_set_log_handler(hear, NULL);
    return heard;
}

static void remove_scratch(void)
{
    unlink(path);
    insist(rmdir(folder) == 0);
}

const char *scratch_file(const void *data, size_t size)
{
    if (!*path) {
        const char *parent = getenv("TMPDIR");

        snprintf(folder, sizeof folder, "%s/umpool-fuzz-XXXXXX", parent ? parent : "/tmp");
        insist(mkdtemp(folder));
        snprintf(path, sizeof path, "%s/input", folder);
        atexit(remove_scratch);
    }

    FILE *file = fopen(path, "wb");

    insist(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}

bool scratch_file_holds(const void *data, size_t size)
{
    FILE *file = fopen(path, "rb");
    char *held = malloc(size + 1);

    insist(file && held);

    const bool same = fread(held, 1, size + 1, file) == size && !memcmp(held, data, size);

    fclose(file);
    free(held);
    return same;
}
