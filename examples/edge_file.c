#include "edge_file.h"
#include "example.h"

#include <ctype.h>
#include <fnmatch.h>

#define DIGITS "0123456789"
#define NONE (SIZE_MAX / 2)

/* Patterns for the names of columns, and for comments. */
#define COLUMN(words) "?(:|id|node|vertex|page)?([ _.])@(" words ")?(node*|vertex*|id|[!a-z]*)"
#define SOURCE COLUMN("source|src|from|start_id")
#define TARGET COLUMN("target|tgt|dst|dest|destination|to|end_id")
#define NO_IDS "@(|index|unnamed*|edge?(?)id|?(*[ _.])@(weight|date|time|timestamp|year|type))"
#define NO_NAME "@(|na|n/a|nan|null|none|inf|[!a-z_:\x80-\xff]*|[\xc2\xe2]*)" /* or UTF-8 signs */
#define FAILED_CELL "#@(n/a|n/d|nv|+([a-z/0])[?!])?(\")[,;\t ]?( )[\"#0-9]*"
#define UNDIRECTED "@(% sym?( *)|*[!a-z]undirected*|*[!a-z]directed[:=]?( )@(false|no)*)"
#define DIRECTED "@(+([#% ])directed [!:=]*|*not ?(an )undirected*|*undirected[:=]?( )@(false|no)*)"

struct reader {
    FILE *file;
    const char *name;
    char *line, **fields, separator; /* which is 0 until the first row */
    size_t line_number, capacity;
    size_t count, filled; /* the line's fields, and those up to the last that is not empty */
    size_t columns, source, target, type;
    bool directed, undirected; /* by the file's own word */
};

/* Shows only the start of the text, and no byte that a terminal would act on or hide. */
static _Noreturn void fail(const struct reader *r, const char *text, const char *cause)
{
    char shown[256] = "", *end = shown;

    for (const unsigned char *c = (const void *)text; *c && end < shown + 40; c++)
        end += sprintf(end, isprint(*c) ? "%c" : "\\x%02x", *c);
    errx(EXIT_FAILURE, *text ? "%s:%zu: '%s' %s" : "%s:%zu: %s%s", r->name, r->line_number, shown,
         cause);
}

/* Only the start of a long text is matched, since fnmatch backtracks. */
static bool is(const char *text, const char *pattern)
{
    char start[160];

    snprintf(start, sizeof start, "%.159s", text);
    return !fnmatch(pattern, start, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* Lines may have any length, and end in LF, CRLF, CR or the end of the file. */
static bool read_line(struct reader *r)
{
    int c = 0;

    r->line_number++;
    for (size_t length = 0;; r->line[length++] = (char)c) {
        if (length == r->capacity) {
            r->line = resize_array(r->line, r->capacity = 2 * length + 256, 1);
            r->fields = resize_array(r->fields, r->capacity, sizeof *r->fields);
        }
        r->line[length] = '\0';
        if ((c = getc_unlocked(r->file)) == EOF || c == '\n' || c == '\r' || c == '\0')
            break;
    }
    if (c == '\0')
        fail(r, "", "a NUL byte; the file is compressed, binary or UTF-16; save it as UTF-8 text");
    if (c == '\r' && (c = getc_unlocked(r->file)) != '\n')
        ungetc(c, r->file);
    if (ferror(r->file))
        err(EXIT_FAILURE, "%s", r->name);
    return c != EOF || *r->line;
}

/* The first tab, comma or semicolon between two fields, or else a space. */
static char separator_of(const char *line)
{
    char after[2];
    bool quoted = false;

    if (sscanf(line, "%*[0-9]%*[ ]%1[0-9]", after) == 1 && !strchr(line, '\t'))
        return ' ';
    for (; *line; line++) {
        quoted ^= *line == '"';
        if (!quoted && strchr("\t,;", *line) && line[strspn(line, " \t")])
            return *line;
    }
    return ' ';
}

/* Cuts it into fields, without quotes or padding. NetworkX's {attributes} are one field. */
static void split(struct reader *r, char *at, char separator)
{
    const char *padding = separator == '\t' ? " " : " \t", stops[] = { separator, '\0' };

    r->count = r->filled = 0;
    for (bool more = true; more; at++) {
        char *start = at += strspn(at, padding);

        for (; *at == '"' || (*at == '{' && separator == ' '); at++)
            if (!(at = *at == '"' ? strchr(at + 1, '"') : strrchr(at, '}')))
                fail(r, "", "a quote is not closed on this line");

        const char *next = at + strspn(at, DIGITS), *mark = next + strspn(next, " \t");
        const bool comment = mark > next && (*mark == '#' || *mark == '%') &&
                             (separator != '\t' || *next == ' ' || mark[1] == ' ');

        at += strcspn(at, comment ? " \t" : stops);
        more = *at && !comment;

        char *end = at;

        while (end > start && strchr(" \t\"", end[-1]))
            end--;
        *end = '\0';
        r->fields[r->count++] = start + strspn(start, " \"");
        r->filled = end > start ? r->count : r->filled;
    }
}

/* The column with the shortest name that matches, or NONE. */
static size_t column(const struct reader *r, const char *pattern, const char *except)
{
    size_t best = NONE;

    for (size_t i = 0; i < r->count; i++)
        if (is(r->fields[i], pattern) && !is(r->fields[i], except) &&
            (best == NONE || strlen(r->fields[i]) < strlen(r->fields[best])))
            best = i;
    return best;
}

/* Takes the columns from a header. False if the line is none: "1x 2" and "x 2" are bad edges. */
static bool read_header(struct reader *r, bool commented)
{
    size_t source = column(r, SOURCE, NO_IDS), target = column(r, TARGET, NO_IDS), i = 0;

    if (source == NONE || target == NONE) {
        while (i + 2 < r->filled && is(r->fields[i], NO_IDS))
            i++;
        if (commented || r->filled < 2 || is(r->fields[i], NO_NAME) ||
            is(r->fields[i + 1], NO_NAME))
            return false;
        if (source == i + 1 || target == i || is(r->fields[i + 1], NO_IDS) ||
            (r->filled > i + 2 && is(r->fields[i], "id")))
            fail(r, "", "the header leaves the columns in doubt; name them source and target");
        source = i, target = i + 1;
    }
    r->source = source, r->target = target, r->type = column(r, "type", ""), r->columns = r->count;
    return true;
}

/* Above the first row, a comment may name the columns, or say that edges go both ways. */
static void read_comment(struct reader *r, char *line)
{
    if (is(line, "@(%%MatrixMarket|% bip )*"))
        fail(r, "", "this is a Matrix Market or a bipartite file, not a list of edges");
    r->directed |= is(line, DIRECTED);
    if (!r->directed && !r->undirected && (r->undirected = is(line, UNDIRECTED)))
        warnx("%s:%zu: note: each edge counts in both directions", r->name, r->line_number);
    line += strspn(line, "#% ");
    if (!strpbrk(line, "\"{")) {
        split(r, line, separator_of(line));
        read_header(r, true);
    }
}

static uint64_t parse_id(const struct reader *r, const char *field)
{
    const uint64_t id = strtoull(field, NULL, 10);

    if (!*field || field[strspn(field, DIGITS)] || id > INT64_MAX)
        fail(r, field,
             *field ? "is not an id: expected digits, from 0 to 2^63 - 1" : "an id is empty");
    return id;
}

/* Whether the line holds an edge. The first row sets the separator and the number of columns. */
static bool read_row(struct reader *r, bool any_yet)
{
    /* Files that were joined have a byte-order mark on later lines too. */
    char *line = r->line + (strncmp(r->line, "\xef\xbb\xbf", 3) ? 0 : 3);
    char *text = line + strspn(line, " \t\"");
    const bool first = !r->separator;
    /* R writes a quoted row name, which has no column in the header. */
    const bool row_name = !first && !any_yet && is(line, "\"+([!\"])\"?[0-9]*");

    if (!text[strspn(text, " \t,;\"")] || (first && is(text, "sep=?")))
        return false;
    if ((*text == '#' || *text == '%') && !is(text, FAILED_CELL)) {
        if (first)
            read_comment(r, text);
        return false;
    }
    /* Published graphs mix rows of tabs with rows of spaces. */
    if (first || (isblank(r->separator) && isblank(separator_of(line))))
        r->separator = separator_of(line);
    split(r, line, r->separator);
    if (first && r->count != r->columns) /* then no comment was its header */
        r->source = 0, r->target = 1, r->type = NONE, r->columns = r->count;
    if (row_name && r->filled == r->columns + 1)
        r->source++, r->target++, r->type++, r->columns++;
    if (r->count < 2 || r->count < r->columns || r->filled > r->columns)
        fail(r, "", "expected two ids, with the separator and the columns of the first row");
    if (r->source && r->target && is(r->fields[0], "@(total|sum)?(s|:)") && !first)
        fail(r, "", "a row of totals is no edge; delete it");
    if (!first || !read_header(r, false))
        return true;
    warnx("%s:%zu: note: skipped as a header", r->name, r->line_number);
    return false;
}

struct pair *edge_file_read(const char *path, size_t *count)
{
    const bool piped = strcmp(path, "-") == 0;
    struct reader r = { .file = piped ? stdin : fopen(path, "rb"),
                        .name = piped ? "standard input" : path };
    struct pair *edges = NULL;
    size_t capacity = 0;

    if (!r.file)
        err(EXIT_FAILURE, "%s", path);
    for (*count = 0; read_line(&r);) {
        if (!read_row(&r, *count > 0))
            continue;

        const uint64_t from = parse_id(&r, r.fields[r.source]);
        const uint64_t to = parse_id(&r, r.fields[r.target]);

        if (*count + 2 > capacity)
            edges = resize_array(edges, capacity = 2 * capacity + 1024, sizeof *edges);
        edges[(*count)++] = (struct pair){ from, to };
        if (from != to &&
            (r.undirected || (r.type < r.count && is(r.fields[r.type], "undirected"))))
            edges[(*count)++] = (struct pair){ to, from };
    }
    if (*count == 0)
        errx(EXIT_FAILURE, "%s: there are no edges", r.name);
    free(r.line);
    free(r.fields);
    if (!piped)
        fclose(r.file);
    return edges;
}
