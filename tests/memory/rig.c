#include "rig.h"

#include <string.h>

static const struct setting *running;
static bool wreck_expected;

bool on_auto(const struct setting *setting)
{
    return uses_backend(setting, "auto");
}

bool rig_is_managed(void)
{
    return on_managed(running);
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
    set_option("UMPOOL_BLOCK", "64K"); /* a PAGE, so that both back ends move the same bytes */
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

static void run_one(const struct test_case *test_case, const struct setting *setting)
{
    const struct dbl_config machine = rig_machine();

    running = setting;
    keeps_no_pointers = false;
    begin(&machine);
    test_case->run(setting);
    end();
}

static bool is_built(const char *backend)
{
    return UMP_HAVE_MANAGED || strcmp(backend, "managed");
}

static const struct setting settings[] = {
    { .name = "managed", .backend = "managed" },
    { .name = "mirror", .backend = "mirror" },
    { .name = "auto", .backend = "auto" },
    { .name = "host", .backend = "host" },
};

int main(int argc, char **argv)
{
    const struct suite suite = { .settings = settings,
                                 .setting_count = COUNT_OF(settings),
                                 .offers = is_built,
                                 .run = run_one,
                                 .tear_down = fixture_abandon };

    return run_suite(&suite, argc, argv);
}
