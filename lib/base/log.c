#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* The log belongs to the process, since messages are needed before there is a runtime. */
static atomic_int threshold = UMP_LOG_WARN;
UMP_PROCESS_LOCK(handler_lock);
static ump_log_handler handler;
static void *handler_data;

static _Thread_local bool in_handler;
static _Thread_local ump_status last_status;
static _Thread_local char last_message[UMP_MESSAGE_SIZE];

void ump_set_log_handler(ump_log_handler new_handler, void *data)
{
    pthread_mutex_lock(&handler_lock);
    handler = new_handler;
    handler_data = data;
    pthread_mutex_unlock(&handler_lock);
}

void ump_log_set_level(enum ump_log_level level)
{
    threshold = (int)level;
}

bool ump_log_wants(enum ump_log_level level)
{
    return (int)level <= threshold;
}

/* Names come from users, and must neither break the line nor drive the terminal. */
static void format_line(char line[UMP_MESSAGE_SIZE], const char *format, va_list arguments)
{
    vsnprintf(line, UMP_MESSAGE_SIZE, format, arguments);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
}

static void emit(enum ump_log_level level, const char *line)
{
    static const char *const labels[] = { "", "error: ", "warning: ", "", "" };

    /* The handler may call malloc, which logs too if the program uses umpool's heap. */
    bool nested = in_handler;

    if (!nested)
        pthread_mutex_lock(&handler_lock);
    in_handler = true;
    if (handler && !nested)
        handler(level, line, handler_data);
    else
        fprintf(stderr, "umpool: %s%s\n", labels[level], line);
    in_handler = nested;
    if (!nested)
        pthread_mutex_unlock(&handler_lock);
}

bool ump_log_in_handler(void)
{
    return in_handler;
}

void ump_log(enum ump_log_level level, const char *format, ...)
{
    char line[UMP_MESSAGE_SIZE];
    va_list arguments;

    if (!ump_log_wants(level))
        return;
    va_start(arguments, format);
    format_line(line, format, arguments);
    va_end(arguments);
    emit(level, line);
}

void ump_record_failure(ump_status status, bool quiet, const char *format, ...)
{
    char line[UMP_MESSAGE_SIZE]; /* an argument may be the last message itself */
    va_list arguments;

    va_start(arguments, format);
    format_line(line, format, arguments);
    va_end(arguments);
    memcpy(last_message, line, strlen(line) + 1);
    last_status = status;
    if (!quiet && ump_log_wants(UMP_LOG_ERROR))
        emit(UMP_LOG_ERROR, line);
}

ump_status ump_last_error(void)
{
    return last_status;
}

const char *ump_last_message(void)
{
    return last_message;
}

const char *ump_status_string(ump_status status)
{
    static const char *const words[] = {
        [UMP_OK] = "success",
        [UMP_ERR_INVALID] = "invalid argument",
        [UMP_ERR_NOMEM] = "out of memory",
        [UMP_ERR_FULL] = "the pool is full",
        [UMP_ERR_NOT_LIVE] = "the ref is not live",
        [UMP_ERR_OPTION] = "bad option",
        [UMP_ERR_UNSUPPORTED] = "not supported",
        [UMP_ERR_DEVICE] = "a CUDA call failed",
        [UMP_ERR_LOST] = "the pool's contents are lost",
        [UMP_ERR_BUSY] = "in use",
        [UMP_ERR_IO] = "input or output failed",
        [UMP_ERR_CORRUPT] = "damaged data",
        [UMP_ERR_STALE] = "out of date",
        [UMP_ERR_MISMATCH] = "the parameters differ",
        [UMP_ERR_STOPPED] = "stopped early",
    };

    return (size_t)status < UMP_COUNT(words) ? words[status] : "unknown status";
}
