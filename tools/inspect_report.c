/* A census as text and as JSON. */
#include "tools/inspect.h"

#include "base/text.h"
#include "tools/json.h"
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

static void write_count(const char *key, uint64_t count)
{
    json_integer(key, (int64_t)count);
}

static void write_refs(const struct spread *spread)
{
    write_count("live", spread->whole);
    write_count("nil", spread->nil);
    write_count("broken", spread->broken);
}

static void write_scatter(const struct spread *spread)
{
    write_count("adjacent", spread->adjacent);
    write_count("near", spread->near);
    write_count("far", spread->far);
}

static void write_pool(const struct census *census, const struct ump_entry *entry,
                       const struct finding *pool)
{
    write_count("node_size", entry->node_size);
    write_count("slots", entry->slots);
    json_open("links", '[');
    for (size_t i = 0; i < pool->field_count; i++) {
        const struct field *field = &pool->fields[i];

        json_open(NULL, '{');
        json_string("role", field->role);
        write_count("offset", field->link.offset);
        write_count("count", field->link.count);
        json_string("pool", name_of(census, field->link.target));
        if (field->link.target != UMP_NO_ITEM)
            write_refs(&field->spread);
        if (field->link.target == (size_t)(pool - census->findings))
            write_scatter(&field->spread);
        json_close('}');
    }
    json_close(']');
}

void inspect_write_json(const struct census *census, const char *path)
{
    const struct ump_archive *archive = census->archive;

    json_open(NULL, '{');
    json_bool("ok", true);
    json_string("file", path);
    write_count("version", UMP_FILE_VERSION);
    write_count("bytes", archive->bytes);
    json_open("items", '[');
    for (uint32_t i = 0; i < archive->count; i++) {
        const struct ump_entry *entry = &archive->entries[i];
        const struct finding *finding = &census->findings[i];

        json_open(NULL, '{');
        json_string("name", entry->name);
        json_string("kind", ump_kind_name(entry->kind));
        write_count("count", entry->count);
        if (ump_kind_has_refs(entry->kind))
            json_string("pool", name_of(census, entry->pool));
        if (entry->kind == UMP_KIND_POOL) {
            write_pool(census, entry, finding);
        } else if (entry->kind == UMP_KIND_LISTS) {
            write_count("empty", finding->empty);
            write_count("broken", finding->broken);
            write_count("nodes", finding->nodes);
            write_count("longest", finding->longest);
            write_scatter(&finding->spread);
        } else if (entry->kind == UMP_KIND_REFS) {
            write_refs(&finding->spread);
        }
        json_close('}');
    }
    json_close(']');
    json_close('}');
}
