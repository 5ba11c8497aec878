#include "edge_file.h"
#include "example.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

struct reader {
    FILE *file;
    const char *name;
    size_t line_number;
    char *line;
    size_t capacity;
};

/* A piece of the line, without its quotes and the blanks around it. */
struct field {
    const char *text;
    size_t length;
};

static _Noreturn void fail(const struct reader *r, const char *cause)
{
    errx(EXIT_FAILURE, "%s:%zu: %s", r->name, r->line_number, cause);
}

/* Shows only the start of the field, and no byte that a terminal would act on or hide. */
static _Noreturn void fail_at(const struct reader *r, struct field field, const char *cause)
{
    const size_t most = 40;
    char shown[256] = "", *end = shown;

    for (size_t i = 0; i < field.length && i < most; i++) {
        unsigned char c = (unsigned char)field.text[i];

        end += sprintf(end, isprint(c) ? "%c" : "\\x%02x", c);
    }
    errx(EXIT_FAILURE, "%s:%zu: '%s%s' %s", r->name, r->line_number, shown,
         field.length > most ? "..." : "", cause);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Names the files that would otherwise get a puzzling message, or be misread. */
static void check_format(const struct reader *r)
{
    if (starts_with(r->line, "\xff\xfe") || starts_with(r->line, "\xfe\xff"))
        fail(r, "the file is UTF-16 or UTF-32; save it as UTF-8");
    if (starts_with(r->line, "\x1f\x8b") || starts_with(r->line, "PK\3\4"))
        fail(r, "the file is compressed, or a workbook; unpack it, or save it as CSV");
    if (starts_with(r->line, "%%MatrixMarket"))
        fail(r, "this is a Matrix Market file, whose size line would pass for an edge");
}

/* Lines may have any length, and end in LF, CRLF, CR or the end of the file. */
static bool read_line(struct reader *r)
{
    size_t length = 0;
    int c;

    r->line_number++;
    while ((c = getc_unlocked(r->file)) != EOF && c != '\n' && c != '\r' && c != '\0') {
        if (length + 1 == r->capacity)
            r->line = resize_array(r->line, r->capacity *= 2, 1);
        r->line[length++] = (char)c;
    }
    r->line[length] = '\0';
    if (r->line_number == 1)
        check_format(r);
    if (c == '\0')
        fail(r, "a NUL byte; the file is binary or UTF-16, and must be UTF-8 text");
    if (c == '\r' && (c = getc_unlocked(r->file)) != '\n')
        ungetc(c, r->file);
    if (ferror(r->file))
        err(EXIT_FAILURE, "%s", r->name);
    return c != EOF || length > 0;
}

static bool is_comment(const char *text)
{
    return *text == '#' || *text == '%';
}

/* Where a quoted field ends, just after its quote. Inside it, "" stands for a quote. */
static const char *skip_quoted(const struct reader *r, const char *text)
{
    while (*text == '"') {
        text = strchr(text + 1, '"');
        if (!text)
            fail(r, "a quote is not closed on this line");
        text++;
    }
    return text;
}

/* Takes the field at *at, and moves past its separator. *at is NULL after the last field. */
static struct field next_field(const struct reader *r, const char **at, const char *separators)
{
    const char *start = *at + strspn(*at, BLANKS), *end = skip_quoted(r, start);

    while (*end && !strchr(separators, *end) &&
           !(isblank((unsigned char)*end) && is_comment(end + 1)))
        end++;

    const char *rest = end + strspn(end, BLANKS);
    if (!*rest || is_comment(rest))
        *at = NULL;
    else
        *at = rest + (strchr(separators, *rest) != NULL);

    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    if (end - start >= 2 && *start == '"' && end[-1] == '"') {
        for (end--; end > start + 1 && isblank((unsigned char)end[-1]);)
            end--;
        for (start++; start < end && isblank((unsigned char)*start);)
            start++;
    }
    return (struct field){ start, (size_t)(end - start) };
}

static uint64_t parse_id(const struct reader *r, struct field field)
{
    uint64_t id = 0;

    if (field.length == 0)
        fail(r, "an id is empty");
    if (field.text[0] == '-' && isdigit((unsigned char)field.text[1]))
        fail_at(r, field, "is negative; ids start at 0");
    if (strspn(field.text, DIGITS) < field.length)
        fail_at(r, field, "is not an id: expected a whole number, in digits only");
    for (size_t i = 0; i < field.length; i++) {
        unsigned digit = (unsigned)(field.text[i] - '0');

        if (id > ((uint64_t)INT64_MAX - digit) / 10)
            fail_at(r, field, "is too large; ids have at most 63 bits");
        id = id * 10 + digit;
    }
    return id;
}

/* A line keeps to its first separator, so that "1,5;2,5" is not taken for the edge 1 5. */
static struct pair parse_edge(const struct reader *r, const char *at)
{
    const char *after = skip_quoted(r, at);
    struct pair edge;

    after += strcspn(after, BLANKS ",;");
    after += strspn(after, BLANKS);
    const char *separators = *after == ',' ? "," : *after == ';' ? ";" : BLANKS;

    edge.from = parse_id(r, next_field(r, &at, separators));
    if (!at)
        fail(r, "expected two ids, and found one");
    edge.to = parse_id(r, next_field(r, &at, separators));
    /* A quoted column that runs over several lines must not have them pass for edges. */
    while (at)
        next_field(r, &at, separators);
    return edge;
}

static bool is_one_of(struct field field, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == field.length && strncasecmp(field.text, *words, field.length) == 0)
            return true;
    return false;
}

/* A name starts with a letter of any script, and is not a word for a missing number. */
static bool is_name(struct field field)
{
    static const char *const missing[] = { "na", "n/a", "nan", "null", "none", "inf", NULL };
    unsigned char first = (unsigned char)field.text[0];

    /* In UTF-8, 0xc2 and 0xe2 lead signs, spaces and curly quotes. */
    return field.length > 0 && !is_one_of(field, missing) &&
           (isalpha(first) || first == '_' || first == ':' || (first > 0xc2 && first != 0xe2));
}

/* A header has names in both of the first two columns. "1x 2" and "x 2" are bad edges. */
static bool parse_header(const struct reader *r, const char *at)
{
    static const char *const sources[] = { "source", "src", "from", "FromNodeId", NULL };
    static const char *const targets[] = { "target", "dst", "to", "ToNodeId", NULL };
    const char *separators = strpbrk(at, ",;\t") ? ",;\t" : BLANKS;
    size_t column = 0;

    for (; at; column++) {
        struct field field = next_field(r, &at, separators);

        if (column < 2 && !is_name(field))
            return false;
        if ((column != 0 && is_one_of(field, sources)) ||
            (column != 1 && is_one_of(field, targets)))
            fail_at(r, field, "is out of place: the source column comes first, then the target");
    }
    return column >= 2;
}

/* The line's content, or NULL for a comment, an empty row or a spreadsheet's "sep=;". */
static const char *content_of(const char *line)
{
    /* Files that were joined have a byte-order mark on later lines too. */
    if (starts_with(line, "\xef\xbb\xbf"))
        line += 3;
    line += strspn(line, BLANKS);
    if (!line[strspn(line, BLANKS ",;\"")] || is_comment(line + (*line == '"')))
        return NULL;
    return starts_with(line, "sep=") && strlen(line) == 5 ? NULL : line;
}

struct pair *edge_file_read(const char *path, size_t *count)
{
    const bool piped = strcmp(path, "-") == 0;
    struct reader r = { .file = piped ? stdin : fopen(path, "rb"),
                        .name = piped ? "standard input" : path,
                        .capacity = 256 };
    struct pair *edges = NULL;
    size_t capacity = 0;
    bool may_be_header = true;

    if (!r.file)
        err(EXIT_FAILURE, "%s", path);
    r.line = resize_array(NULL, r.capacity, 1);
    for (*count = 0; read_line(&r);) {
        const char *content = content_of(r.line);

        if (!content)
            continue;
        if (may_be_header && parse_header(&r, content)) {
            warnx("%s:%zu: note: skipped as a header", r.name, r.line_number);
        } else {
            if (*count == capacity)
                edges = resize_array(edges, capacity = 2 * capacity + 1024, sizeof *edges);
            edges[(*count)++] = parse_edge(&r, content);
        }
        may_be_header = false;
    }
    if (*count == 0)
        errx(EXIT_FAILURE, "%s: there are no edges", r.name);
    free(r.line);
    if (!piped)
        fclose(r.file);
    return edges;
}
