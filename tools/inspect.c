/* umpool inspect: what a pool file holds. */
#include "tools/inspect.h"

#include "tools/command.h"
#include "tools/output.h"
#include <stdlib.h>

struct request {
    const char *path, *pool;
    bool dot, json;
};

static struct request asked;

static int take(int option, const char *value)
{
    if (option == 'd') {
        asked.dot = true;
        asked.pool = value;
    } else if (asked.path) {
        return usage_error("inspect does not take %s", quoted(value));
    } else {
        asked.path = value;
    }
    return 0;
}

static ump_status draw(const struct census *census, const char *name)
{
    struct ump_archive *archive = census->archive;

    if (!name)
        return inspect_draw(census, UMP_NO_ITEM);

    const struct ump_entry *pool = ump_archive_find(archive, name);

    if (!pool || pool->kind != UMP_KIND_POOL)
        return ump_archive_fail(archive, UMP_ERR_MISMATCH, "it has no pool %s", quoted(name));
    return inspect_draw(census, (uint32_t)(pool - archive->entries));
}

static ump_status show(struct ump_archive *archive, const struct request *request)
{
    struct census census;
    ump_status status = census_take(&census, archive);

    if (!status && request->dot)
        status = draw(&census, request->pool);
    else if (!status && request->json)
        inspect_write_json(&census, request->path);
    else if (!status)
        inspect_print(&census);
    census_release(&census);
    return status;
}

static void complain(const struct request *request, const char *why)
{
    fprintf(stderr, "umpool: cannot %s %s: %s\n", request->dot ? "draw" : "inspect",
            quoted(request->path), why);
    if (!request->json)
        return;
    ump_json_open(&json_out, NULL, '{');
    ump_json_bool(&json_out, "ok", false);
    ump_json_string(&json_out, "file", request->path);
    ump_json_string(&json_out, "error", why);
    ump_json_close(&json_out, '}');
}

static int run(char **words, bool json)
{
    struct ump_archive archive;

    for (; *words; words++)
        if (take(OPERAND, *words))
            return EXIT_USAGE;
    if (!asked.path)
        return usage_error("inspect needs a file");
    if (asked.dot && json)
        return usage_error("choose --dot or --json");
    asked.json = json;

    const bool failed = ump_archive_open(&archive, asked.path) || show(&archive, &asked);

    if (failed)
        complain(&asked, archive.why);
    ump_archive_close(&archive);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = "check a file from ump_save, and show or draw what it holds",
    .arguments = "[--dot[=POOL]] FILE",
    .help = "Checks every byte of a file that ump_save wrote. It shows each pool's layout and\n"
            "occupancy, and how scattered its links and lists are. The exit status is 1 if the\n"
            "file cannot be read or is damaged.\n\n"
            "  --dot       draw the pools for Graphviz, if they have at most 1000 nodes\n"
            "  --dot=POOL  draw only that one\n",
    .options = (const struct option[]){ { "dot", optional_argument, NULL, 'd' }, { 0 } },
    .take = take,
    .run = run,
};
