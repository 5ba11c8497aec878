/* Records the library's messages of every level, as lines such as "warn: ...". One thread only. */
#pragma once

#include <stddef.h>

/* Installs the handler, and forgets earlier messages. */
void record_messages(void);

/* How often `part` occurs in them, or in a text. */
size_t count_messages(const char *part);
size_t count_in(const char *text, const char *part);
