/* Writes one indented JSON value to stdout. `key` is NULL at the top and inside an array. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void json_open(const char *key, char bracket);
void json_close(char bracket);
void json_string(const char *key, const char *value); /* NULL gives null */
void json_bool(const char *key, bool value);
void json_integer(const char *key, int64_t value);
void json_real(const char *key, double value);

/* null in place of "". */
void json_optional(const char *key, const char *value);
