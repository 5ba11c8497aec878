/* On the double, the model test runs on every profile. */
#include "tests/support/machine.h"

#include <stddef.h>

/* clang-format off */
#define BOTH(profile) { profile, "mirror" }, { profile, "managed" }
/* clang-format on */

const struct target machine_targets[] = {
    BOTH("linux"), BOTH("hmm"),  BOTH("grace"),  BOTH("windows"),
    BOTH("orin"),  BOTH("thor"), { NULL, NULL },
};
