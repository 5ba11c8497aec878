#include "check.h"

#include <stdio.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Unlike fail_msg, this keeps the text with its test in every output format. */
    _assert_true(0, message, file, line);
    abort();
}

void check_status(ump_status status, ump_status expected, const char *call, const char *file,
                  int line)
{
    if (status != expected)
        fail_at(file, line, "%s gave '%s', not '%s'; last message: %s", call,
                ump_status_string(status), ump_status_string(expected), ump_last_message());
}
