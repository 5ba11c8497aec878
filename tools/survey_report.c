/* A survey as text and as JSON. */
#include "base/text.h"
#include "base/util.h"
#include "tools/json.h"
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
    json_open("system", '{');
    json_bool("built_with_cuda", system->built_with_cuda);
    json_bool("built_with_managed", system->built_with_managed);
    json_integer("runtime_version", system->runtime_version);
    json_integer("driver_version", system->driver_version);
    json_integer("cpu_threads", system->cpu_threads);
    json_optional("no_device_reason", system->no_device_reason);
    json_string("backend", system->backend);
    json_string("backend_reason", system->backend_reason);
    json_close('}');
}

static void write_gpu(int index, const struct gpu *gpu)
{
    const struct ump_device_info *info = &gpu->info;

    json_open(NULL, '{');
    json_integer("device", index);
    json_optional("error", gpu->problem);
    if (!*gpu->problem) {
        json_string("name", info->name);
        json_string("pci_bus_id", info->pci_bus_id);
        json_integer("major", info->major);
        json_integer("minor", info->minor);
        json_integer("multiprocessors", info->multiprocessors);
        json_integer("numa_node", info->numa_node);
        json_integer("total_bytes", (int64_t)info->total_bytes);
        json_integer("free_bytes", (int64_t)info->free_bytes);
        for (size_t i = 0; i < UMP_COUNT(features); i++)
            json_bool(features[i].key, has(gpu, &features[i]));
    }
    json_close('}');
}

static void write_options(const struct survey *survey)
{
    struct ump_option_info option;

    json_open("options", '[');
    for (size_t i = 0; i < MAX_OPTIONS && ump_get_option(i, &option); i++) {
        json_open(NULL, '{');
        json_string("name", option.name);
        json_string("value", option.value);
        json_string("origin", origin(&option));
        json_string("default", option.default_value);
        json_string("accepts", option.accepts);
        json_string("help", option.help);
        json_optional("error", survey->option_problem[i]);
        json_close('}');
    }
    json_close(']');
}

void survey_write_json(const struct survey *survey)
{
    json_string("version", ump_version());
    json_string("operating_system", operating_system());
    json_optional("error", survey->problem);
    if (*survey->problem)
        json_string("system", NULL);
    else
        write_system(&survey->system);
    json_open("gpus", '[');
    for (int i = 0; i < survey->gpus; i++)
        write_gpu(i, &survey->gpu[i]);
    json_close(']');
    write_options(survey);
    json_open("warnings", '[');
    for (int i = 0; i < survey->warnings; i++)
        json_string(NULL, survey->warning[i]);
    json_close(']');
}
