#include "base/json.h"

#include "base/text.h"
#include <inttypes.h>

/* The length of the well-formed UTF-8 sequence at `s`, or 0. */
static size_t sequence_length(const unsigned char *s)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    size_t length = s[0] >= 0xf8 ? 0 : s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : s[0] >= 0xc0 ? 2 : 0;
    uint32_t point = s[0] & (0x7fu >> length);

    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (s[i] & 0x3f);
    }
    bool surrogate = point >= 0xd800 && point < 0xe000;
    return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

void ump_write_json_string(FILE *file, const char *string)
{
    fputc('"', file);
    for (const unsigned char *s = (const unsigned char *)string; *s; s++) {
        size_t length = *s < 0x80 ? 1 : sequence_length(s);

        if (*s == '"' || *s == '\\') {
            fprintf(file, "\\%c", *s);
        } else if (*s < ' ' || !length) {
            fprintf(file, "\\u%04x", length ? *s : 0xfffd);
        } else {
            fwrite(s, 1, length, file);
            s += length - 1;
        }
    }
    fputc('"', file);
}

static bool breaks_lines(const struct ump_json *json)
{
    return !json->compact && !json->one_line_depth;
}

static void begin_value(struct ump_json *json, const char *key)
{
    if (json->depth && !json->empty)
        fputs(json->compact || breaks_lines(json) ? "," : ", ", json->file);
    if (json->depth && breaks_lines(json))
        fprintf(json->file, "\n%*s", 2 * json->depth, "");
    if (key) {
        ump_write_json_string(json->file, key);
        fputs(json->compact ? ":" : ": ", json->file);
    }
    json->empty = false;
}

void ump_json_open(struct ump_json *json, const char *key, char bracket)
{
    begin_value(json, key);
    fputc(bracket, json->file);
    json->depth++;
    json->empty = true;
}

void ump_json_open_line(struct ump_json *json, const char *key, char bracket)
{
    ump_json_open(json, key, bracket);
    if (!json->one_line_depth)
        json->one_line_depth = json->depth;
}

void ump_json_close(struct ump_json *json, char bracket)
{
    if (!json->empty && breaks_lines(json))
        fprintf(json->file, "\n%*s", 2 * (json->depth - 1), "");
    if (json->one_line_depth == json->depth)
        json->one_line_depth = 0;
    json->depth--;
    json->empty = false;
    fprintf(json->file, "%c%s", bracket, json->depth ? "" : "\n");
}

void ump_json_string(struct ump_json *json, const char *key, const char *value)
{
    begin_value(json, key);
    if (value)
        ump_write_json_string(json->file, value);
    else
        fputs("null", json->file);
}

void ump_json_real(struct ump_json *json, const char *key, double value)
{
    const struct ump_real_text real =
        ump_real_text(value, json->digits ? json->digits : UMP_EXACT_DIGITS);

    begin_value(json, key);
    fputs(*real.text ? real.text : "null", json->file);
}

void ump_json_bool(struct ump_json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs(value ? "true" : "false", json->file);
}

void ump_json_int(struct ump_json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    fprintf(json->file, "%" PRId64, value);
}

void ump_json_uint(struct ump_json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    fprintf(json->file, "%" PRIu64, value);
}
