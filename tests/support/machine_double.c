#include "machine.h"

#include "config.h"
#include "tests/fake_cuda/double.h"
#include "tests/support/check.h"

#include <string.h>

/* A program may bring a longer list. */
__attribute__((weak)) const struct target machine_targets[] = {
    { "linux", "mirror" },    { "linux", "managed" }, { "windows", "mirror" },
    { "windows", "managed" }, { NULL, NULL },
};

bool machine_offers(const char *backend)
{
    return UMP_HAVE_MANAGED || strcmp(backend, "managed");
}

void machine_begin(const struct target *target)
{
    static const char *const profiles[DBL_PROFILE_COUNT] = { "linux",   "hmm",  "grace",
                                                             "windows", "orin", "thor" };
    struct dbl_config config = dbl_default_config();

    while (strcmp(target->machine, profiles[config.profile]))
        require(++config.profile < DBL_PROFILE_COUNT, "no profile is called %s", target->machine);
    config.can_use_host_pointer &= config.profile != DBL_WINDOWS;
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
