/* What the cases share. Each has a process to itself, with UMPOOL_BACKEND set. */
#pragma once

#include "config.h"
#include "tests/support/cases.h"
#include "tests/support/sanitized.h"
#include "work.h"

#ifdef ON_DOUBLE
#include "tests/fake_cuda/double.h"
#endif

bool backend_is(const char *backend);

/* No call so far has broken CUDA's rules, where the machine can tell. */
void check_machine(void);
