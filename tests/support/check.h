/* CMocka, for C and CUDA, and assertions about statuses. */
#pragma once

#include "cases.h"
#include "sanitized.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <umpool.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define assert_status(call, expected) check_status(call, expected, #call, __FILE__, __LINE__)
#define assert_ok(call) check_status(call, UMP_OK, #call, __FILE__, __LINE__)

/* Like assert_true, with a message. The compiler and the analyser know that it does not return. */
#define require(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

void check_status(ump_status status, ump_status expected, const char *call, const char *file,
                  int line);
void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((noreturn, format(printf, 3, 4)));

#ifdef __cplusplus
}
#endif
