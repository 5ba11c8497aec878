/* A survey as text and as JSON. */
#include "base/text.h"
#include "base/util.h"
#include "tools/output.h"
#include "tools/survey.h"
#include <sys/utsname.h>

#define AT(member) offsetof(struct ump_device_info, member)

static const struct feature {
    const char *key, *label;
    size_t offset;
} features[] = {
    { "managed", "managed memory", AT(managed) },
    { "concurrent_managed", "concurrent managed access", AT(concurrent_managed) },
    { "pageable_access", "pageable memory access", AT(pageable_access) },
    { "host_register", "host memory registration", AT(host_register) },
    { "same_host_pointer", "same pointer on both sides", AT(same_host_pointer) },
    { "integrated", "integrated", AT(integrated) },
};

static bool has(const struct gpu *gpu, const struct feature *feature)
{
    return *(const bool *)((const char *)&gpu->info + feature->offset);
}

static const char *operating_system(void)
{
    static char text[sizeof(struct utsname)];
    struct utsname name;

    if (uname(&name))
        return "unknown";
    snprintf(text, sizeof text, "%s %s %s", name.sysname, name.release, name.machine);
    return text;
}

static const char *origin(const struct ump_option_info *option)
{
    return option->from_environment ? "environment" : "default";
}

static void print_version(const char *label, int version)
{
    if (version)
        printf("%-14s%d.%d\n", label, version / 1000, version % 1000 / 10);
    else
        printf("%-14snone\n", label);
}

static void print_system(const struct ump_system_info *system)
{
    printf("Build:        %s\n", !system->built_with_cuda     ? "without CUDA"
                                 : system->built_with_managed ? "CUDA, with managed memory"
                                                              : "CUDA, without managed memory");
    print_version("CUDA runtime:", system->runtime_version);
    print_version("CUDA driver:", system->driver_version);
    printf("CPU threads:  %d\n", system->cpu_threads);
    if (system->devices)
        printf("GPUs:         %d\n", system->devices);
    else
        printf("GPUs:         none (%s)\n", system->no_device_reason);
    printf("Back end:     %s (%s)\n", system->backend, system->backend_reason);
}

static void print_gpu(int index, const struct gpu *gpu)
{
    const struct ump_device_info *info = &gpu->info;

    if (*gpu->problem) {
        printf("\nGPU %d: error: %s\n", index, gpu->problem);
        return;
    }
    printf("\nGPU %d: %s\n", index, info->name);
    printf("  %-28s%d.%d, with %d multiprocessors\n", "compute capability", info->major,
           info->minor, info->multiprocessors);
    printf("  %-28s%s free of %s\n", "memory", ump_size_text(info->free_bytes).text,
           ump_size_text(info->total_bytes).text);
    printf("  %-28s%s\n", "PCI bus", info->pci_bus_id);
    if (info->numa_node < 0)
        printf("  %-28s%s\n", "nearest NUMA node", "unknown, or the only one");
    else
        printf("  %-28s%d\n", "nearest NUMA node", info->numa_node);
    for (size_t i = 0; i < UMP_COUNT(features); i++)
        printf("  %-28s%s\n", features[i].label, has(gpu, &features[i]) ? "yes" : "no");
}

static void print_options(const struct survey *survey, bool every_option)
{
    struct ump_option_info option;
    bool any = false;

    puts("\nOptions:");
    for (size_t i = 0; i < MAX_OPTIONS && ump_get_option(i, &option); i++) {
        if (!every_option && !option.from_environment)
            continue;
        any = true;
        printf("  %-22s%-12s (%s)\n", option.name, *option.value ? quoted(option.value) : "unset",
               origin(&option));
        if (every_option)
            print_indented("      ", option.help);
        print_indented("      error: ", survey->option_problem[i]);
    }
    if (!any)
        puts("  all at their defaults");
}

void survey_print(const struct survey *survey, bool every_option)
{
    printf("umpool %s\nSystem:       %s\n", ump_version(), operating_system());
    if (*survey->problem)
        print_indented("error: ", survey->problem);
    else
        print_system(&survey->system);
    for (int i = 0; i < survey->gpus; i++)
        print_gpu(i, &survey->gpu[i]);
    print_options(survey, every_option);
    for (int i = 0; i < survey->warnings; i++)
        print_indented("  warning: ", survey->warning[i]);
}

static void write_system(const struct ump_system_info *system)
{
    ump_json_open(&json_out, "system", '{');
    ump_json_bool(&json_out, "built_with_cuda", system->built_with_cuda);
    ump_json_bool(&json_out, "built_with_managed", system->built_with_managed);
    ump_json_int(&json_out, "runtime_version", system->runtime_version);
    ump_json_int(&json_out, "driver_version", system->driver_version);
    ump_json_int(&json_out, "cpu_threads", system->cpu_threads);
    ump_json_string(&json_out, "no_device_reason", null_if_empty(system->no_device_reason));
    ump_json_string(&json_out, "backend", system->backend);
    ump_json_string(&json_out, "backend_reason", system->backend_reason);
    ump_json_close(&json_out, '}');
}

static void write_gpu(int index, const struct gpu *gpu)
{
    const struct ump_device_info *info = &gpu->info;

    ump_json_open(&json_out, NULL, '{');
    ump_json_int(&json_out, "device", index);
    ump_json_string(&json_out, "error", null_if_empty(gpu->problem));
    if (!*gpu->problem) {
        ump_json_string(&json_out, "name", info->name);
        ump_json_string(&json_out, "pci_bus_id", info->pci_bus_id);
        ump_json_int(&json_out, "major", info->major);
        ump_json_int(&json_out, "minor", info->minor);
        ump_json_int(&json_out, "multiprocessors", info->multiprocessors);
        ump_json_int(&json_out, "numa_node", info->numa_node);
        ump_json_uint(&json_out, "total_bytes", info->total_bytes);
        ump_json_uint(&json_out, "free_bytes", info->free_bytes);
        for (size_t i = 0; i < UMP_COUNT(features); i++)
            ump_json_bool(&json_out, features[i].key, has(gpu, &features[i]));
    }
    ump_json_close(&json_out, '}');
}

static void write_options(const struct survey *survey)
{
    struct ump_option_info option;

    ump_json_open(&json_out, "options", '[');
    for (size_t i = 0; i < MAX_OPTIONS && ump_get_option(i, &option); i++) {
        ump_json_open(&json_out, NULL, '{');
        ump_json_string(&json_out, "name", option.name);
        ump_json_string(&json_out, "value", option.value);
        ump_json_string(&json_out, "origin", origin(&option));
        ump_json_string(&json_out, "default", option.default_value);
        ump_json_string(&json_out, "accepts", option.accepts);
        ump_json_string(&json_out, "help", option.help);
        ump_json_string(&json_out, "error", null_if_empty(survey->option_problem[i]));
        ump_json_close(&json_out, '}');
    }
    ump_json_close(&json_out, ']');
}

void survey_write_json(const struct survey *survey)
{
    ump_json_string(&json_out, "version", ump_version());
    ump_json_string(&json_out, "operating_system", operating_system());
    ump_json_string(&json_out, "error", null_if_empty(survey->problem));
    if (*survey->problem)
        ump_json_string(&json_out, "system", NULL);
    else
        write_system(&survey->system);
    ump_json_open(&json_out, "gpus", '[');
    for (int i = 0; i < survey->gpus; i++)
        write_gpu(i, &survey->gpu[i]);
    ump_json_close(&json_out, ']');
    write_options(survey);
    ump_json_open(&json_out, "warnings", '[');
    for (int i = 0; i < survey->warnings; i++)
        ump_json_string(&json_out, NULL, survey->warning[i]);
    ump_json_close(&json_out, ']');
}
