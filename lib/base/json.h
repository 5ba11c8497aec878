/* Writes JSON to a stream. The caller checks the stream for errors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Set `file` and any of the next two members, and leave the rest zero. */
struct ump_json {
    FILE *file;
    bool compact; /* no spaces or line breaks; otherwise one value a line, indented */
    int digits;   /* the most significant digits of a real; with 0 it reads back exactly */

    int depth;          /* of open objects and arrays */
    int one_line_depth; /* the depth from which values share a line, or 0 */
    bool empty;         /* nothing is in the innermost object or array yet */
};

/*
 * `bracket` is one of {}[]. In all these calls `key` is NULL at the top and inside an array.
 * Closing the outermost bracket ends the line.
 */
void ump_json_open(struct ump_json *json, const char *key, char bracket);
void ump_json_open_line(struct ump_json *json, const char *key, char bracket); /* on one line */
void ump_json_close(struct ump_json *json, char bracket);

/* A NULL string, a NaN and an infinity are written as null. */
void ump_json_string(struct ump_json *json, const char *key, const char *value);
void ump_json_real(struct ump_json *json, const char *key, double value);
void ump_json_bool(struct ump_json *json, const char *key, bool value);
void ump_json_int(struct ump_json *json, const char *key, int64_t value);
void ump_json_uint(struct ump_json *json, const char *key, uint64_t value);

/* Quoted and escaped. Bytes that are not UTF-8 become U+FFFD. */
void ump_write_json_string(FILE *file, const char *string);
