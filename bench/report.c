#include "report.h"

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

/* JSON is held back, so that a run that fails prints none. */
static FILE *json, *json_groups;
static char *json_text, *groups_text;
static size_t json_length, groups_length;
static const char *group, *group_about, *separator = "";
static unsigned bars_held, bars_missed;

static void write_string(FILE *to, const char *before, const char *text)
{
    fprintf(to, "%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            fprintf(to, "\\%c", *c);
        else if (*c < ' ')
            fprintf(to, "\\u%04x", *c);
        else
            fputc(*c, to);
    }
    fputc('"', to);
}

static void json_string(const char *before, const char *text)
{
    write_string(json, before, text);
}

/* The object so far, closed. */
static void write_object(FILE *to, bool complete)
{
    if (fflush(json) || fflush(json_groups))
        fail("no memory for the report");
    fprintf(to,
            "%s\n  ],\n  \"groups\": [%s\n  ],\n  \"bars_held\": %u,\n  \"bars_missed\": %u,\n"
            "  \"complete\": %s\n}\n",
            json_text, groups_text, bars_held, bars_missed, complete ? "true" : "false");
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
    fputs(separator, json);
    separator = ",";
    json_string("\n    {\"group\": ", group);
    json_string(", \"case\": ", name);
}

static void json_summary(const char *key, struct summary summary)
{
    fprintf(json, ", \"%s\": {\"median\": %.10g, \"min\": %.10g, \"max\": %.10g, \"samples\": %u}",
            key, summary.median, summary.low, summary.high, summary.samples);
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
    const char *before = "";

    for (size_t i = 0; ump_get_option(i, &option); i++) {
        if (!option.from_environment)
            continue;
        json_string(before, option.name);
        json_string(": ", option.value);
        before = ", ";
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
    json = open_memstream(&json_text, &json_length);
    json_groups = open_memstream(&groups_text, &groups_length);
    if (!json || !json_groups)
        fail("no memory for the report");
    json_string("{\n  \"version\": ", ump_version());
    json_string(",\n  \"card\": ", device.name);
    json_string(",\n  \"backend\": ", settings.backend);
    json_string(",\n  \"huge_pages\": ", huge_pages);
    fprintf(json, ",\n  \"cpu_threads\": %d,\n  \"nodes\": %zu,\n  \"environment\": {",
            omp_get_max_threads(), settings.nodes);
    report_options();
    fputs("},\n  \"results\": [", json);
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
    write_string(json_groups,
                 ftell(json_groups) ? ",\n    {\"name\": " : "\n    {\"name\": ", group);
    write_string(json_groups, ", \"about\": ", group_about);
    fprintf(json_groups, ", \"seconds\": %.3f}", seconds);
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
    fclose(json);
    fclose(json_groups);
    free(json_text);
    free(groups_text);
    if (fflush(stdout) || ferror(stdout))
        fail("cannot write the report");
}

void report_skip(const char *name, const char *reason)
{
    if (!settings.json)
        printf("  %s: skipped (%s)\n", name, reason);
    json_open_row(name);
    json_string(", \"skipped\": ", reason);
    fputc('}', json);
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
    json_string(", \"backend\": ", row->backend);
    json_string(", \"unit\": ", row->unit);
    json_summary("value", row->value);
    if (row->baseline_name) {
        json_string(", \"baseline_name\": ", row->baseline_name);
        json_summary("baseline", row->baseline);
        if (isfinite(ratio_of(row)))
            fprintf(json, ", \"%s\": %.6g", row->bar.kind == BAR_SPEEDUP ? "speedup" : "ratio",
                    ratio_of(row));
    }
    if (row->bar.kind != BAR_NONE)
        fprintf(json, ", \"bar\": {\"relation\": \"%s\", \"limit\": %g, \"holds\": %s}",
                relations[row->bar.kind], row->bar.limit, holds(row) ? "true" : "false");
    fputc('}', json);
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
