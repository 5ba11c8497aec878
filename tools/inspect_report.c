/* A census as text and as JSON. */
#include "tools/inspect.h"

#include "base/text.h"
#include "tools/output.h"
#include <inttypes.h>

static double percent(uint64_t part, uint64_t whole)
{
    return 100.0 * (double)part / (double)whole;
}

static const char *name_of(const struct census *census, uint32_t entry)
{
    return entry == UMP_NO_ITEM ? NULL : census->archive->entries[entry].name;
}

static void print_scatter(const char *indent, const struct spread *spread)
{
    const uint64_t steps = spread->adjacent + spread->near + spread->far;

    if (steps)
        printf("%sscatter: %.1f%% adjacent, %.1f%% near, %.1f%% far\n", indent,
               percent(spread->adjacent, steps), percent(spread->near, steps),
               percent(spread->far, steps));
}

static void print_refs(const struct spread *spread)
{
    printf("%" PRIu64 " live, %" PRIu64 " nil, %" PRIu64 " broken\n", spread->whole, spread->nil,
           spread->broken);
}

static void print_pool(const struct census *census, const struct ump_entry *entry,
                       const struct finding *pool)
{
    printf("\n  node size: %" PRIu32 "\n  live nodes: %" PRIu64, entry->node_size, entry->count);
    if (entry->count)
        printf(", %.1f%% of the slots up to ref %" PRIu32 " (%s in memory)",
               percent(entry->count, entry->slots - 1), entry->slots - 1,
               ump_size_text((uint64_t)entry->slots * entry->node_size).text);
    putchar('\n');
    for (size_t i = 0; i < pool->field_count; i++) {
        const struct field *field = &pool->fields[i];

        printf("  %s at offset %" PRIu32, field->role, field->link.offset);
        if (field->link.count > 1)
            printf(", %" PRIu32 " refs", field->link.count);
        if (field->link.target == UMP_NO_ITEM) {
            puts(", into a pool that was not saved");
            continue;
        }
        if (&census->findings[field->link.target] != pool)
            printf(", into '%s'", name_of(census, field->link.target));
        fputs(": ", stdout);
        print_refs(&field->spread);
        print_scatter("    ", &field->spread);
    }
}

void inspect_print(const struct census *census)
{
    const struct ump_archive *archive = census->archive;

    printf("format version %d, %s, all checksums right\n", UMP_FILE_VERSION,
           ump_size_text(archive->bytes).text);
    for (uint32_t i = 0; i < archive->count; i++) {
        const struct ump_entry *entry = &archive->entries[i];
        const struct finding *finding = &census->findings[i];

        printf("\n%s '%s'", ump_kind_name(entry->kind), entry->name);
        if (ump_kind_has_refs(entry->kind))
            printf(" in '%s'\n", name_of(census, entry->pool));
        if (entry->kind == UMP_KIND_POOL) {
            print_pool(census, entry, finding);
        } else if (entry->kind == UMP_KIND_LISTS) {
            printf("  lists: %" PRIu64 ", %" PRIu64 " empty, %" PRIu64 " broken\n", entry->count,
                   finding->empty, finding->broken);
            printf("  nodes: %" PRIu64 ", %" PRIu64 " in the longest\n", finding->nodes,
                   finding->longest);
            print_scatter("  ", &finding->spread);
        } else if (entry->kind == UMP_KIND_REFS) {
            printf("  refs: %" PRIu64 ", ", entry->count);
            print_refs(&finding->spread);
        } else {
            printf("\n  bytes: %" PRIu64 "\n", entry->count);
        }
    }
}

static void write_refs(const struct spread *spread)
{
    ump_json_uint(&json_out, "live", spread->whole);
    ump_json_uint(&json_out, "nil", spread->nil);
    ump_json_uint(&json_out, "broken", spread->broken);
}

static void write_scatter(const struct spread *spread)
{
    ump_json_uint(&json_out, "adjacent", spread->adjacent);
    ump_json_uint(&json_out, "near", spread->near);
    ump_json_uint(&json_out, "far", spread->far);
}

static void write_pool(const struct census *census, const struct ump_entry *entry,
                       const struct finding *pool)
{
    ump_json_uint(&json_out, "node_size", entry->node_size);
    ump_json_uint(&json_out, "slots", entry->slots);
    ump_json_open(&json_out, "links", '[');
    for (size_t i = 0; i < pool->field_count; i++) {
        const struct field *field = &pool->fields[i];

        ump_json_open(&json_out, NULL, '{');
        ump_json_string(&json_out, "role", field->role);
        ump_json_uint(&json_out, "offset", field->link.offset);
        ump_json_uint(&json_out, "count", field->link.count);
        ump_json_string(&json_out, "pool", name_of(census, field->link.target));
        if (field->link.target != UMP_NO_ITEM)
            write_refs(&field->spread);
        if (field->link.target == (size_t)(pool - census->findings))
            write_scatter(&field->spread);
        ump_json_close(&json_out, '}');
    }
    ump_json_close(&json_out, ']');
}

void inspect_write_json(const struct census *census, const char *path)
{
    const struct ump_archive *archive = census->archive;

    ump_json_open(&json_out, NULL, '{');
    ump_json_bool(&json_out, "ok", true);
    ump_json_string(&json_out, "file", path);
    ump_json_uint(&json_out, "version", UMP_FILE_VERSION);
    ump_json_uint(&json_out, "bytes", archive->bytes);
    ump_json_open(&json_out, "items", '[');
    for (uint32_t i = 0; i < archive->count; i++) {
        const struct ump_entry *entry = &archive->entries[i];
        const struct finding *finding = &census->findings[i];

        ump_json_open(&json_out, NULL, '{');
        ump_json_string(&json_out, "name", entry->name);
        ump_json_string(&json_out, "kind", ump_kind_name(entry->kind));
        ump_json_uint(&json_out, "count", entry->count);
        if (ump_kind_has_refs(entry->kind))
            ump_json_string(&json_out, "pool", name_of(census, entry->pool));
        if (entry->kind == UMP_KIND_POOL) {
            write_pool(census, entry, finding);
        } else if (entry->kind == UMP_KIND_LISTS) {
            ump_json_uint(&json_out, "empty", finding->empty);
            ump_json_uint(&json_out, "broken", finding->broken);
            ump_json_uint(&json_out, "nodes", finding->nodes);
            ump_json_uint(&json_out, "longest", finding->longest);
            write_scatter(&finding->spread);
        } else if (entry->kind == UMP_KIND_REFS) {
            write_refs(&finding->spread);
        }
        ump_json_close(&json_out, '}');
    }
    ump_json_close(&json_out, ']');
    ump_json_close(&json_out, '}');
}
