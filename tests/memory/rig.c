#include "rig.h"

#include <stdio.h>
#include <string.h>

struct entry {
    char name[128];
    const char *backend;
    void (*run)(void);
    const void *row;
};

static struct entry entries[256];
static size_t entry_count;
static const struct entry *running;
static bool wreck_expected;

void rig_add(const char *name, const char *backend, void (*run)(void), const void *row)
{
    if (entry_count == COUNT_OF(entries)) {
        fprintf(stderr, "%s: no room for %s\n", __FILE__, name);
        abort();
    }

    struct entry *entry = &entries[entry_count++];

    *entry = (struct entry){ .backend = backend, .run = run, .row = row };
    snprintf(entry->name, sizeof entry->name, "%s/%s", name, backend);
}

const void *rig_row(void)
{
    return running->row;
}

bool rig_is_managed(void)
{
    return !strcmp(running->backend, "managed");
}

struct dbl_config rig_machine(void)
{
    struct dbl_config machine = dbl_default_config();

    machine.device_bytes = 256 * MIB;
    machine.page_size = PAGE;
    return machine;
}

void rig_expect_wreck(void)
{
    wreck_expected = true;
}

static void begin(const struct dbl_config *machine)
{
    fixture_begin(running->backend);
    record_messages();
    dbl_reset(machine);
    wreck_expected = false;
    /* Otherwise the log would depend on how many nodes the real machine has. */
    set_option("UMPOOL_NUMA", "off");
    assert_int_equal(unsetenv("HWLOC_XMLFILE") | unsetenv("HWLOC_SYNTHETIC"), 0);
}

static void end(void)
{
    if (wreck_expected)
        fixture_abandon(NULL);
    else
        fixture_end();
    require(!dbl_violations(), "the double saw a misuse: %s", dbl_last_violation());
    require(wreck_expected || !dbl_leaks(), "%zu CUDA objects were leaked", dbl_leaks());
}

void rig_restart(const struct dbl_config *machine)
{
    end();
    begin(machine);
}

static void run_entry(void **state)
{
    const struct dbl_config machine = rig_machine();

    running = *state;
    if (rig_is_managed() && !UMP_HAVE_MANAGED)
        skip();
    begin(&machine);
    running->run();
    end();
}

int main(int argc, char **argv)
{
    static struct CMUnitTest tests[COUNT_OF(entries)];

    for (size_t i = 0; i < entry_count; i++)
        tests[i] = (struct CMUnitTest){ .name = entries[i].name,
                                        .test_func = run_entry,
                                        .teardown_func = fixture_abandon,
                                        .initial_state = &entries[i] };
    select_tests(argc, argv);
    return _cmocka_run_group_tests("on the double", tests, entry_count, NULL, NULL) != 0;
}
