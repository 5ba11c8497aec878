/* Policies by name. */
#pragma once

#include <umpool/policy.h>

/* The pool's policy, by the environment's rules, or else `asked`, or else auto. */
ump_status ump_registry_choose(const char *rules, const char *pool, const char *asked,
                               ump_policy_function *decide, const char **name);
