/* Parses an edge list as people and spreadsheets write it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pair {
    uint64_t from, to;
};

/*
 * The edges of `path`, or of standard input for "-", as listed. There is at least one, and the
 * caller frees them. Bad input ends the program with the file, the line and the cause.
 */
struct pair *edge_file_read(const char *path, size_t *count);
