#include "machine.h"

#include "config.h"
#include "tests/double/double.h"
#include "tests/support/check.h"

#include <string.h>

const struct target machine_targets[] = {
    { "linux", "mirror" },    { "linux", "managed" }, { "windows", "mirror" },
    { "windows", "managed" }, { NULL, NULL },
};

void machine_begin(const struct target *target)
{
    struct dbl_config config = dbl_default_config();

    if (!UMP_HAVE_MANAGED && !strcmp(target->backend, "managed"))
        skip();
    if (!strcmp(target->machine, "windows")) {
        config.profile = DBL_WINDOWS;
        config.can_use_host_pointer = false;
    }
    dbl_reset(&config);
}

void machine_end(void)
{
    require(dbl_violations() == 0, "%zu violations; the last: %s", dbl_violations(),
            dbl_last_violation());
    assert_int_equal(dbl_pending(), 0);
    assert_int_equal(dbl_leaks(), 0);
}

uint64_t machine_bytes_moved(void)
{
    struct dbl_counters counters = dbl_counters();

    return counters.bytes_to_device + counters.bytes_to_host;
}
