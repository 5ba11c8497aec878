/* The heap's row in the statistics. */
#pragma once

#include <stdbool.h>

/* Whether libumpool-legacy is in the process. */
bool ump_heap_is_relinked(void);
