#include "json.h"

#include "tests/support/check.h"
#include <string.h>

#define TEXT_SIZE 256

struct parser {
    const char *at, *key, *value;
    size_t found;
};

static bool take(struct parser *p, const char *token)
{
    p->at += strspn(p->at, " \t\r\n");

    bool there = !strncmp(p->at, token, strlen(token));

    p->at += there ? strlen(token) : 0;
    return there;
}

static void expect(const struct parser *p, bool good)
{
    require(good, "bad JSON at: %.60s", p->at);
}

static char parse_escape(struct parser *p)
{
    static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *simple = *p->at ? strchr(written, *p->at) : NULL;
    char digits[5] = "";

    if (simple) {
        p->at++;
        return meant[simple - written];
    }
    expect(p, *p->at == 'u' && strspn(p->at + 1, "0123456789abcdefABCDEF") >= 4);
    memcpy(digits, p->at + 1, 4);

    long point = strtol(digits, NULL, 16);

    expect(p, point < 0x80);
    p->at += 5;
    return (char)point;
}

/* After the opening quote. */
static void parse_string(struct parser *p, char text[TEXT_SIZE])
{
    size_t length = 0;

    while (*p->at != '"') {
        expect(p, (unsigned char)*p->at >= ' ' && length + 1 < TEXT_SIZE);
        text[length] = *p->at++;
        if (text[length] == '\\')
            text[length] = parse_escape(p);
        length++;
    }
    p->at++;
    text[length] = '\0';
}

static void parse_digits(struct parser *p)
{
    size_t count = strspn(p->at, "0123456789");

    expect(p, count > 0);
    p->at += count;
}

static void parse_number(struct parser *p)
{
    take(p, "-");
    if (*p->at == '0')
        p->at++;
    else
        parse_digits(p);
    if (*p->at == '.') {
        p->at++;
        parse_digits(p);
    }
    if (*p->at == 'e' || *p->at == 'E') {
        p->at += 1 + (p->at[1] == '+' || p->at[1] == '-');
        parse_digits(p);
    }
}

static void parse_value(struct parser *p, bool under_key)
{
    char text[TEXT_SIZE];

    if (take(p, "\"")) {
        parse_string(p, text);
        p->found += under_key && !strcmp(text, p->value);
    } else if (take(p, "[")) {
        for (bool first = true; !take(p, "]"); first = false) {
            expect(p, first || take(p, ","));
            parse_value(p, false);
        }
    } else if (take(p, "{")) {
        for (bool first = true; !take(p, "}"); first = false) {
            expect(p, (first || take(p, ",")) && take(p, "\""));
            parse_string(p, text);
            expect(p, take(p, ":"));
            parse_value(p, !strcmp(text, p->key));
        }
    } else if (!take(p, "true") && !take(p, "false") && !take(p, "null")) {
        parse_number(p);
    }
}

size_t json_count(const char *document, const char *key, const char *value)
{
    struct parser p = { document, key, value, 0 };

    parse_value(&p, false);
    take(&p, "");
    expect(&p, !*p.at);
    return p.found;
}
