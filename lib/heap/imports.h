/* What the executable's dynamic imports say about it. */
#pragma once

#include <stdbool.h>

/* Shared libraries are not searched: too many import fork and never call it. */
bool ump_program_can_fork(void);
