/* A memory fence run on behalf of every thread, so that their fast paths need none. */
#pragma once

#include <stdbool.h>

bool ump_can_fence_all_threads(void);
void ump_fence_all_threads(void);
