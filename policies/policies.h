/* The built-in policies: pure functions that know nothing of CUDA, pointers or the environment. */
#pragma once

#include <umpool/policy.h>

void ump_policy_auto(const struct ump_facts *facts, struct ump_plan *plan);
void ump_policy_demand(const struct ump_facts *facts, struct ump_plan *plan);
void ump_policy_prefetch(const struct ump_facts *facts, struct ump_plan *plan);
void ump_policy_resident(const struct ump_facts *facts, struct ump_plan *plan);
void ump_policy_read_mostly(const struct ump_facts *facts, struct ump_plan *plan);
void ump_policy_zero_copy(const struct ump_facts *facts, struct ump_plan *plan);
void ump_policy_stream(const struct ump_facts *facts, struct ump_plan *plan);
