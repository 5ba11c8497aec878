#include "tools/json.h"

#include "base/text.h"
#include <inttypes.h>

static int depth;
static bool empty; /* nothing is in the innermost object or array yet */

static void begin_value(const char *key)
{
    if (depth)
        printf("%s\n%*s", empty ? "" : ",", 2 * depth, "");
    if (key) {
        ump_write_json_string(stdout, key);
        fputs(": ", stdout);
    }
    empty = false;
}

void json_open(const char *key, char bracket)
{
    begin_value(key);
    putchar(bracket);
    depth++;
    empty = true;
}

void json_close(char bracket)
{
    depth--;
    if (!empty)
        printf("\n%*s", 2 * depth, "");
    printf("%c%s", bracket, depth ? "" : "\n");
    empty = false;
}

void json_string(const char *key, const char *value)
{
    begin_value(key);
    if (value)
        ump_write_json_string(stdout, value);
    else
        fputs("null", stdout);
}

void json_optional(const char *key, const char *value)
{
    json_string(key, *value ? value : NULL);
}

void json_bool(const char *key, bool value)
{
    begin_value(key);
    fputs(value ? "true" : "false", stdout);
}

void json_integer(const char *key, int64_t value)
{
    begin_value(key);
    printf("%" PRId64, value);
}

void json_real(const char *key, double value)
{
    begin_value(key);
    printf("%.9g", value);
}
