/* Parsing and formatting of words, numbers, sizes and rules, whatever the locale. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Part of a string. */
struct ump_text {
    const char *start;
    size_t length;
};

/* For printf's "%.*s". */
#define UMP_TEXT_ARGS(text) (int)(text).length, (text).start

/* Without the spaces at either end. NULL gives an empty text. */
struct ump_text ump_text_of(const char *string);

/* Removes from *rest, and returns, all before its first `separator`; or all of it. */
struct ump_text ump_text_cut(struct ump_text *rest, char separator);

/* Ignores letter case, and the difference between '-' and '_'. */
bool ump_text_is(struct ump_text text, const char *word);

/* Digits only. */
bool ump_text_number(struct ump_text text, uint64_t *number);

/* Such as 4096, 64M, 64 MiB or 1.5g. Every unit is a power of 1024. */
bool ump_text_size(struct ump_text text, uint64_t *bytes);

/* Edit distance, with letters compared as by ump_text_is. Only 63 characters of `word` count. */
size_t ump_text_distance(struct ump_text text, const char *word);

struct ump_size_text {
    char text[16];
};

/* Such as "1.5 GiB". */
struct ump_size_text ump_size_text(uint64_t bytes);

/* Adds ", word" to a list in a buffer, as far as it fits. */
void ump_text_list_add(char *list, size_t size, const char *word);

struct ump_real_text {
    char text[40];
};

#define UMP_EXACT_DIGITS DBL_DECIMAL_DIG

/* With no more digits than it takes to read `value` back. It is "" for NaN and infinities. */
struct ump_real_text ump_real_text(double value, int most_digits);

/* One rule of a list such as "stream,zones=resident". `pool` is empty if it is for all pools. */
struct ump_rule {
    struct ump_text pool, value;
};

/* Takes the next rule off *rules. */
bool ump_rules_next(struct ump_text *rules, struct ump_rule *rule);

/* The value for that pool, or an empty text. A rule that names the pool beats one for all. */
struct ump_text ump_rules_find(const char *rules, const char *pool);
