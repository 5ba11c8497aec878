/* A census as a graph in Graphviz's language. Node R of entry P is called pP_R. */
#include "tools/inspect.h"

#include <inttypes.h>

struct drawing {
    const struct census *census;
    uint32_t only, pool;
};

static bool is_drawn(const struct drawing *drawing, uint32_t pool)
{
    return pool != UMP_NO_ITEM && (drawing->only == UMP_NO_ITEM || drawing->only == pool) &&
           drawing->census->archive->entries[pool].kind == UMP_KIND_POOL;
}

/* Labels give a meaning to backslashes and to HTML's entities. */
static void print_escaped(const char *name)
{
    for (; *name; name++) {
        if (*name == '"' || *name == '\\')
            putchar('\\');
        if (*name == '&')
            fputs("&amp;", stdout);
        else
            putchar(*name);
    }
}

/* Ends an edge whose tail has been printed. */
static void point_at(const struct drawing *drawing, uint32_t pool, ump_ref ref, const char *style)
{
    printf(" -> p%" PRIu32 "_%" PRIu32 "%s;\n", pool, ref, style);
    if (!census_is_live(drawing->census, pool, ref))
        printf("  p%" PRIu32 "_%" PRIu32 " [label=\"%" PRIu32
               " (not live)\", color=red, fontcolor=red];\n",
               pool, ref, ref);
}

static void draw_links(void *context, ump_ref ref, const char *node)
{
    const struct drawing *drawing = context;
    const struct ump_entry *entry = &drawing->census->archive->entries[drawing->pool];
    const struct finding *pool = &drawing->census->findings[drawing->pool];

    for (size_t f = 0; f < pool->field_count; f++) {
        const struct field *field = &pool->fields[f];

        for (uint32_t i = 0; is_drawn(drawing, field->link.target) && i < field->link.count; i++) {
            const size_t offset = field->link.offset + i * sizeof(ump_ref);
            char style[80] = "";

            if (field_ref(field, node, i) == UMP_NIL)
                continue;
            if (offset == entry->back_link)
                snprintf(style, sizeof style, " [style=dotted, constraint=false]");
            else if (offset != entry->link)
                snprintf(style, sizeof style, " [style=dashed, color=blue, label=\"+%zu\"]",
                         offset);
            printf("  p%" PRIu32 "_%" PRIu32, drawing->pool, ref);
            point_at(drawing, field->link.target, field_ref(field, node, i), style);
        }
    }
}

static void draw_nodes(const struct census *census, uint32_t pool)
{
    const struct ump_entry *entry = &census->archive->entries[pool];

    printf("  subgraph cluster_%" PRIu32 " {\n    label=\"", pool);
    print_escaped(entry->name);
    puts("\";");
    for (struct ump_stretch stretch = { 0 };
         ump_next_stretch(census->findings[pool].live, entry->slots, &stretch);)
        for (ump_ref ref = stretch.first; ref < stretch.end; ref++)
            printf("    p%" PRIu32 "_%" PRIu32 " [label=\"%" PRIu32 "\"];\n", pool, ref, ref);
    puts("  }");
}

/* A list starts with its head, so that and a plain ref are read alike. */
static ump_status draw_heads(const struct drawing *drawing, uint32_t index)
{
    struct ump_archive *archive = drawing->census->archive;
    const struct ump_entry *entry = &archive->entries[index];

    ump_archive_seek_body(archive, entry);
    for (uint64_t i = 0; i < entry->count; i++) {
        struct ump_list list = UMP_LIST_INIT;
        const ump_status status = ump_archive_read(archive, &list, ump_kind_unit(entry->kind));

        if (status)
            return status;
        if (list.head == UMP_NIL)
            continue;
        printf("  h%" PRIu32 "_%" PRIu64 " [shape=plaintext, label=\"", index, i);
        print_escaped(entry->name);
        if (entry->count > 1)
            printf("[%" PRIu64 "]", i);
        printf("\"];\n  h%" PRIu32 "_%" PRIu64, index, i);
        point_at(drawing, entry->pool, list.head, "");
    }
    return UMP_OK;
}

ump_status inspect_draw(const struct census *census, uint32_t only)
{
    struct ump_archive *archive = census->archive;
    struct drawing drawing = { census, only, 0 };
    ump_status status = UMP_OK;
    uint64_t nodes = 0;

    for (uint32_t i = 0; i < archive->count; i++)
        nodes += is_drawn(&drawing, i) ? archive->entries[i].count : 0;
    if (nodes > MOST_DRAWN)
        return ump_archive_fail(
            archive, UMP_ERR_UNSUPPORTED, "%" PRIu64 " nodes are too many; the limit is %d%s",
            nodes, MOST_DRAWN, only == UMP_NO_ITEM ? ", and --dot=POOL draws one pool" : "");
    puts("digraph pools {\n  rankdir=LR;\n  node [shape=box];");
    for (uint32_t i = 0; i < archive->count; i++)
        if (is_drawn(&drawing, i))
            draw_nodes(census, i);
    for (uint32_t i = 0; i < archive->count && !status; i++) {
        drawing.pool = i;
        if (is_drawn(&drawing, i))
            status = census_visit(census, i, draw_links, &drawing);
        else if (is_drawn(&drawing, archive->entries[i].pool))
            status = draw_heads(&drawing, i);
    }
    puts("}");
    return status;
}
