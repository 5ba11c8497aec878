/* Messages, and each thread's latest failure. */
#pragma once

#include "base/util.h"
#include <umpool/base.h>

#define UMP_MESSAGE_SIZE 512

void ump_log_set_level(enum ump_log_level level);
bool ump_log_wants(enum ump_log_level level);
void ump_log(enum ump_log_level level, const char *format, ...) UMP_PRINTF(2, 3);

/* Whether this thread is in the user's handler, and so may hold any of the library's locks. */
bool ump_log_in_handler(void);

/* Makes `status` this thread's latest failure, and logs the message unless `quiet`. */
void ump_record_failure(ump_status status, bool quiet, const char *format, ...) UMP_PRINTF(3, 4);

/* These give `status` back. They are macros so that analysers see that it is never UMP_OK. */
#define ump_fail(status, ...) (ump_record_failure(status, false, __VA_ARGS__), status)
#define ump_fail_again(status, ...) (ump_record_failure(status, true, __VA_ARGS__), status)

/* For a public call's required pointers. */
#define ump_null_argument_in(call) ump_fail(UMP_ERR_INVALID, "%s: an argument is NULL", call)
#define ump_null_argument() ump_null_argument_in(__func__)
