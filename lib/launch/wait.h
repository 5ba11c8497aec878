#pragma once

#include <umpool/base.h>

/* Keeps this thread's latest failure, if it is the first, for ump_wait. Returns `status`. */
ump_status ump_remember_for_wait(ump_status status);
