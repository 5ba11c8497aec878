#include "report.h"

#include "base/json.h"
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct row {
    const char *name, *backend, *unit, *baseline_name;
    struct summary value, baseline;
    struct bar bar;
};

static const char *const relations[] = { "", "<=", "<", ">=" };

struct finished_group {
    const char *name, *about;
    double seconds;
};

/* The JSON goes to memory first, so that a run that fails prints none. */
static struct ump_json json;
static char *json_text;
static size_t json_length;
static struct finished_group *finished;
static size_t finished_count;
static const char *group, *group_about;
static unsigned bars_held, bars_missed;

/* Writes the results so far, and ends the object with a copy of the writer, so more may follow. */
static void write_object(FILE *to, bool complete)
{
    struct ump_json rest = json;

    if (fflush(json.file))
        fail("no memory for the report");
    fputs(json_text, to);
    rest.file = to;
    ump_json_close(&rest, ']');
    ump_json_open(&rest, "groups", '[');
    for (size_t i = 0; i < finished_count; i++) {
        ump_json_open_line(&rest, NULL, '{');
        ump_json_string(&rest, "name", finished[i].name);
        ump_json_string(&rest, "about", finished[i].about);
        ump_json_real(&rest, "seconds", finished[i].seconds);
        ump_json_close(&rest, '}');
    }
    ump_json_close(&rest, ']');
    ump_json_uint(&rest, "bars_held", bars_held);
    ump_json_uint(&rest, "bars_missed", bars_missed);
    ump_json_bool(&rest, "complete", complete);
    ump_json_close(&rest, '}');
}

static FILE *open_saved(const char *mode)
{
    FILE *file = fopen(settings.json_file, mode);

    if (!file)
        fail("cannot write %s: %s", settings.json_file, strerror(errno));
    return file;
}

static void save(bool complete)
{
    if (!settings.json_file)
        return;

    FILE *file = open_saved("w");

    write_object(file, complete);
    if (ferror(file) || fclose(file))
        fail("cannot write %s: %s", settings.json_file, strerror(errno));
}

static void json_open_row(const char *name)
{
    ump_json_open_line(&json, NULL, '{');
    ump_json_string(&json, "group", group);
    ump_json_string(&json, "case", name);
}

static void json_summary(const char *key, struct summary summary)
{
    ump_json_open(&json, key, '{');
    ump_json_real(&json, "median", summary.median);
    ump_json_real(&json, "min", summary.low);
    ump_json_real(&json, "max", summary.high);
    ump_json_uint(&json, "samples", summary.samples);
    ump_json_close(&json, '}');
}

/* The kernel brackets the setting in force: "always [madvise] never". */
static void read_huge_pages(char setting[static 16])
{
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "r");
    char line[128];
    const char *open = file && fgets(line, sizeof line, file) ? strchr(line, '[') : NULL;

    if (!open || sscanf(open, "[%15[a-z]", setting) != 1)
        snprintf(setting, 16, "unknown");
    if (file)
        fclose(file);
}

static void report_options(void)
{
    struct ump_option_info option;

    for (size_t i = 0; ump_get_option(i, &option); i++) {
        if (!option.from_environment)
            continue;
        ump_json_string(&json, option.name, option.value);
        if (!settings.json)
            printf("%s=%s\n", option.name, option.value);
    }
}

void report_begin(void)
{
    struct ump_device_info device = { .name = "none" };
    char huge_pages[16];

    if (!settings.no_gpu)
        must(ump_get_device(settings.device, &device));
    read_huge_pages(huge_pages);
    /* A bad path shows at once, and an earlier report lasts until there is something new. */
    if (settings.json_file)
        fclose(open_saved("a"));
    if (!settings.json)
        printf("umpool %s; card: %s; back end: %s; CPU threads: %d; huge pages: %s; nodes: %zu\n"
               "Times are medians. The spread is (max - min) / median.\n",
               ump_version(), device.name, settings.backend, omp_get_max_threads(), huge_pages,
               settings.nodes);
    json = (struct ump_json){ .file = open_memstream(&json_text, &json_length), .digits = 10 };
    if (!json.file)
        fail("no memory for the report");
    ump_json_open(&json, NULL, '{');
    ump_json_string(&json, "version", ump_version());
    ump_json_string(&json, "card", device.name);
    ump_json_string(&json, "backend", settings.backend);
    ump_json_string(&json, "huge_pages", huge_pages);
    ump_json_int(&json, "cpu_threads", omp_get_max_threads());
    ump_json_uint(&json, "nodes", settings.nodes);
    ump_json_open_line(&json, "environment", '{');
    report_options();
    ump_json_close(&json, '}');
    ump_json_open(&json, "results", '[');
}

void report_group(const char *name, const char *about)
{
    group = name;
    group_about = about;
    if (!settings.json)
        printf("\n%s: %s\n", name, about);
    fflush(stdout);
}

void report_group_end(double seconds)
{
    struct finished_group *longer = realloc(finished, (finished_count + 1) * sizeof *finished);

    if (!longer)
        fail("no memory for the report");
    finished = longer;
    finished[finished_count++] = (struct finished_group){ group, group_about, seconds };
    if (!settings.json)
        printf("  (%.1f s)\n", seconds);
    save(false);
}

void report_end(void)
{
    save(true);
    if (settings.json)
        write_object(stdout, true);
    else
        printf("\nBars: %u held, %u missed.\n", bars_held, bars_missed);
    fclose(json.file);
    free(json_text);
    free(finished);
    if (fflush(stdout) || ferror(stdout))
        fail("cannot write the report");
}

void report_skip(const char *name, const char *reason)
{
    if (!settings.json)
        printf("  %s: skipped (%s)\n", name, reason);
    json_open_row(name);
    ump_json_string(&json, "skipped", reason);
    ump_json_close(&json, '}');
}

static double ratio_of(const struct row *row)
{
    if (!row->baseline_name)
        return row->value.median;
    return row->bar.kind == BAR_SPEEDUP ? row->baseline.median / row->value.median
                                        : row->value.median / row->baseline.median;
}

static bool holds(const struct row *row)
{
    const double ratio = ratio_of(row), limit = row->bar.limit;

    if (row->bar.kind == BAR_SPEEDUP)
        return ratio >= limit;
    return row->bar.kind == BAR_BELOW ? ratio < limit : ratio <= limit;
}

static double spread_percent(struct summary summary)
{
    return 100 * (summary.high - summary.low) / summary.median;
}

static void print_summary(struct summary summary, const char *unit)
{
    printf("%.5g %s", summary.median, unit);
    if (summary.samples > 1)
        printf(" (spread %.0f%%, n=%u)", spread_percent(summary), summary.samples);
}

static void print_row(const struct row *row)
{
    printf("  %s [%s]: ", row->name, row->backend);
    print_summary(row->value, row->unit);
    if (row->baseline_name) {
        printf("\n      %s: ", row->baseline_name);
        print_summary(row->baseline, row->unit);
        printf("; %s %.3f", row->bar.kind == BAR_SPEEDUP ? "speed-up" : "ratio", ratio_of(row));
    }
    if (row->bar.kind != BAR_NONE)
        printf("; bar %s %g %s", relations[row->bar.kind], row->bar.limit,
               holds(row) ? "holds" : "MISSED");
    putchar('\n');
}

static void json_row(const struct row *row)
{
    json_open_row(row->name);
    ump_json_string(&json, "backend", row->backend);
    ump_json_string(&json, "unit", row->unit);
    json_summary("value", row->value);
    if (row->baseline_name) {
        ump_json_string(&json, "baseline_name", row->baseline_name);
        json_summary("baseline", row->baseline);
        if (isfinite(ratio_of(row)))
            ump_json_real(&json, row->bar.kind == BAR_SPEEDUP ? "speedup" : "ratio", ratio_of(row));
    }
    if (row->bar.kind != BAR_NONE) {
        ump_json_open(&json, "bar", '{');
        ump_json_string(&json, "relation", relations[row->bar.kind]);
        ump_json_real(&json, "limit", row->bar.limit);
        ump_json_bool(&json, "holds", holds(row));
        ump_json_close(&json, '}');
    }
    ump_json_close(&json, '}');
}

static void report_row(const struct row *row)
{
    if (row->bar.kind != BAR_NONE)
        ++*(holds(row) ? &bars_held : &bars_missed);
    json_row(row);
    if (!settings.json)
        print_row(row);
}

static struct summary in_ms(struct summary seconds)
{
    return (struct summary){ seconds.median * 1e3, seconds.low * 1e3, seconds.high * 1e3,
                             seconds.samples };
}

void report_times(const char *name, const char *backend, const struct contestant *subject,
                  const struct contestant *baseline, struct bar bar)
{
    report_row(&(struct row){ name, backend, "ms", baseline->name, in_ms(subject->seconds),
                              in_ms(baseline->seconds), bar });
}

static struct summary once(double value)
{
    return (struct summary){ value, value, value, 1 };
}

void report_amount(const char *name, const char *backend, const char *unit, double value,
                   const char *baseline_name, double baseline, struct bar bar)
{
    report_row(
        &(struct row){ name, backend, unit, baseline_name, once(value), once(baseline), bar });
}

void report_matrix_row(const char *name, const char *backend, const struct contestant *cells,
                       size_t count, bool first)
{
    char text[128];

    for (size_t i = 0; i < count; i++) {
        snprintf(text, sizeof text, "%s / %s", name, cells[i].name);
        json_row(&(struct row){ text, backend, "ms", .value = in_ms(cells[i].seconds) });
    }
    if (settings.json)
        return;
    if (first) {
        snprintf(text, sizeof text, "ms (spread) [%s]", backend);
        printf("  %-23s", text);
        for (size_t i = 0; i < count; i++)
            printf(" %14s", cells[i].name);
        putchar('\n');
    }
    printf("  %-23s", name);
    for (size_t i = 0; i < count; i++) {
        snprintf(text, sizeof text, "%.4g (%.0f%%)", cells[i].seconds.median * 1e3,
                 spread_percent(cells[i].seconds));
        printf(" %14s", text);
    }
    putchar('\n');
}
