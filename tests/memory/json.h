#pragma once

#include <stddef.h>

/*
 * Parses a document, and fails the test if it is no JSON. Returns how many members, at any depth,
 * have that key and that string. Only ASCII may be written as \uXXXX.
 */
size_t json_count(const char *document, const char *key, const char *value);
