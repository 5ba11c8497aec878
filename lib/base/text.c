#include "base/text.h"

#include "base/util.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* <ctype.h> and strtod follow the application's locale, so parsing does not use them. */
static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int fold(char c)
{
    if (c == '_')
        return '-';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static struct ump_text trimmed(const char *start, size_t length)
{
    while (length && is_space(*start))
        start++, length--;
    while (length && is_space(start[length - 1]))
        length--;
    return (struct ump_text){ start, length };
}

struct ump_text ump_text_of(const char *string)
{
    return string ? trimmed(string, strlen(string)) : (struct ump_text){ "", 0 };
}

struct ump_text ump_text_cut(struct ump_text *rest, char separator)
{
    const char *found = memchr(rest->start, separator, rest->length);
    size_t length = found ? (size_t)(found - rest->start) : rest->length;
    size_t taken = length + (found != NULL);
    struct ump_text first = trimmed(rest->start, length);

    *rest = trimmed(rest->start + taken, rest->length - taken);
    return first;
}

bool ump_text_is(struct ump_text text, const char *word)
{
    if (strlen(word) != text.length)
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (fold(text.start[i]) != fold(word[i]))
            return false;
    return true;
}

bool ump_text_number(struct ump_text text, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.start[i]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text.start[i] - '0', &value))
            return false;
    *number = value;
    return text.length > 0;
}

/* 0 if `text` is no unit. */
static uint64_t unit_of(struct ump_text text)
{
    static const char prefixes[] = "kmgt";

    if (!text.length || ump_text_is(text, "b"))
        return 1;

    const char *prefix = memchr(prefixes, fold(*text.start), sizeof prefixes - 1);
    struct ump_text tail = { text.start + 1, text.length - 1 };

    if (!prefix || (tail.length && !ump_text_is(tail, "b") && !ump_text_is(tail, "i") &&
                    !ump_text_is(tail, "ib")))
        return 0;
    return (uint64_t)1 << 10 * (prefix - prefixes + 1);
}

bool ump_text_size(struct ump_text text, uint64_t *bytes)
{
    double value = 0, scale = 1;
    size_t i = 0, digits = 0;
    bool in_fraction = false;

    for (; i < text.length; i++) {
        if (is_digit(text.start[i])) {
            value = value * 10 + (text.start[i] - '0');
            scale *= in_fraction ? 10 : 1;
            digits++;
        } else if (text.start[i] == '.' && !in_fraction) {
            in_fraction = true;
        } else {
            break;
        }
    }

    uint64_t unit = unit_of(trimmed(text.start + i, text.length - i));

    value = value / scale * (double)unit;
    if (!digits || !unit || (in_fraction && unit == 1) || !(value < 0x1p62))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

size_t ump_text_distance(struct ump_text text, const char *word)
{
    size_t row[64], length = strnlen(word, UMP_COUNT(row) - 1);

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < text.length; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (fold(text.start[i]) != fold(word[j - 1]));

            diagonal = row[j];
            row[j] = ump_min(replace, ump_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

struct ump_size_text ump_size_text(uint64_t bytes)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    struct ump_size_text size;
    unsigned unit = bytes ? (unsigned)(63 - __builtin_clzll(bytes)) / 10 : 0;
    unsigned tenths = (unsigned)((double)bytes / (double)((uint64_t)1 << 10 * unit) * 10 + 0.5);

    if (tenths % 10)
        snprintf(size.text, sizeof size.text, "%u.%u %s", tenths / 10, tenths % 10, units[unit]);
    else
        snprintf(size.text, sizeof size.text, "%u %s", tenths / 10, units[unit]);
    return size;
}

void ump_text_list_add(char *list, size_t size, const char *word)
{
    size_t length = strlen(list);

    snprintf(list + length, size - length, "%s%s", length ? ", " : "", word);
}

struct ump_real_text ump_real_text(double value, int most_digits)
{
    struct ump_real_text real = { "" };
    char local[sizeof real.text] = "", *to = real.text;

    for (int digits = most_digits < DBL_DIG ? most_digits : DBL_DIG;
         isfinite(value) && digits <= most_digits; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, value);
        if (strtod(local, NULL) == value)
            break;
    }
    /* The locale's decimal separator may be a comma, or take several bytes. */
    for (const char *c = local; *c; c++) {
        if (is_digit(*c) || strchr("e+-", *c))
            *to++ = *c;
        else if (to > real.text && to[-1] != '.')
            *to++ = '.';
    }
    return real;
}

bool ump_rules_next(struct ump_text *rules, struct ump_rule *rule)
{
    while (rules->length) {
        struct ump_text entry = ump_text_cut(rules, ',');
        const char *sign = memrchr(entry.start, '=', entry.length);

        if (!entry.length)
            continue;
        rule->pool = (struct ump_text){ entry.start, 0 };
        rule->value = entry;
        if (sign) {
            /* The last sign splits the rule, so a pool's name may hold one. */
            struct ump_text before = { entry.start, (size_t)(sign - entry.start) };

            rule->value = (struct ump_text){ sign, entry.length - before.length };
            ump_text_cut(&rule->value, '=');
            rule->pool = ump_text_cut(&before, ',');
        }
        return true;
    }
    return false;
}

struct ump_text ump_rules_find(const char *rules, const char *pool)
{
    struct ump_text rest = ump_text_of(rules), for_all = { "", 0 }, for_pool = for_all;
    struct ump_rule rule;

    while (ump_rules_next(&rest, &rule)) {
        if (!rule.pool.length)
            for_all = rule.value;
        else if (ump_text_is(rule.pool, pool))
            for_pool = rule.value;
    }
    return for_pool.length ? for_pool : for_all;
}
