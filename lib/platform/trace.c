#include "platform/trace.h"

#include "platform/log.h"
#include "platform/text.h"
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

ump_status ump_trace_open(struct ump_trace *trace, const char *path)
{
    *trace = (struct ump_trace){ .lock = PTHREAD_MUTEX_INITIALIZER, .path = path };
    if (!path)
        return UMP_OK;
    trace->file = fopen(path, "we");
    if (!trace->file)
        return ump_fail(UMP_ERR_OPTION, "UMPOOL_TRACE: cannot write '%s': %s", path,
                        strerror(errno));
    /* By lines: a crash keeps what came before it, and a forked child inherits nothing to flush. */
    setvbuf(trace->file, NULL, _IOLBF, 0);
    trace->on = true;
    trace->origin = ump_seconds();
    trace->owner = getpid();
    fprintf(trace->file,
            "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,"
            "\"args\":{\"name\":\"umpool\"}}\n",
            trace->owner);
    return UMP_OK;
}

/* The file, locked; or NULL. */
static FILE *take(struct ump_trace *trace)
{
    if (!trace->on || trace->owner != getpid())
        return NULL;
    pthread_mutex_lock(&trace->lock);

    FILE *file = trace->file;

    if (!file)
        pthread_mutex_unlock(&trace->lock);
    return file;
}

void ump_trace_finish(struct ump_trace *trace)
{
    FILE *file = take(trace);

    if (!file)
        return;
    fputs("]}\n", file);

    bool failed = ferror(file);

    if (fclose(file) || failed)
        ump_log(UMP_LOG_WARN, "UMPOOL_TRACE: '%s' is incomplete: a write failed", trace->path);
    trace->file = NULL;
    pthread_mutex_unlock(&trace->lock);
}

void ump_trace_name_track(struct ump_trace *trace, int track, const char *name)
{
    FILE *file = take(trace);

    if (!file)
        return;
    fprintf(file, ",{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,", trace->owner,
            track);
    fputs("\"args\":{\"name\":", file);
    ump_write_json_string(file, name);
    fputs("}}\n", file);
    pthread_mutex_unlock(&trace->lock);
}

/* Through integers, since "%f" would write the locale's decimal comma. */
static void write_microseconds(FILE *file, const char *key, double seconds)
{
    uint64_t nanoseconds = seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;

    fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000, nanoseconds % 1000);
}

static void write_text(FILE *file, const char *key, const char *text)
{
    if (!text)
        return;
    fprintf(file, ",\"%s\":", key);
    ump_write_json_string(file, text);
}

void ump_trace_add(struct ump_trace *trace, const struct ump_span *span)
{
    FILE *file = take(trace);

    if (!file)
        return;
    fprintf(file, ",{\"ph\":\"X\",\"pid\":%d,\"tid\":%d", trace->owner,
            span->track ? span->track : gettid());
    write_text(file, "name", span->name);
    write_text(file, "cat", span->category);
    write_microseconds(file, "ts", span->start - trace->origin);
    write_microseconds(file, "dur", span->seconds);
    fprintf(file, ",\"args\":{\"bytes\":%" PRIu64, span->bytes);
    write_text(file, "pool", span->pool);
    write_text(file, "note", span->note);
    fputs("}}\n", file);
    pthread_mutex_unlock(&trace->lock);
}
