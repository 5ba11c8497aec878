/* What a fuzz target defines, and may use. libFuzzer calls it, or replay.c does. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <umpool.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which is how a target reports a finding. */
#define insist(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
_Noreturn void give_up(const char *file, int line, const char *condition);

/* One line that is not empty, and that cannot drive a terminal. */
void insist_on_plain(const char *message);

/* Checks the library's messages in place of printing them. Returns the errors since last time. */
unsigned hear_messages(void);

/* Puts the bytes in a file whose folder is removed at exit, and returns its path. */
const char *scratch_file(const void *data, size_t size);
bool scratch_file_holds(const void *data, size_t size);
