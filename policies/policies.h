/* The built-in policies: pure functions that know nothing of CUDA, pointers or the environment. */
#pragma once

#include <umpool/policy.h>

#define UMP_DECLARE_POLICY(id) \
    void ump_policy_##id(const struct ump_facts *facts, struct ump_plan *plan)

/* Begins the definition of the policy in policies/ID.c. Its body sees `facts` and `plan`. */
#define UMP_DEFINE_POLICY(id) \
    UMP_DECLARE_POLICY(id);   \
    UMP_DECLARE_POLICY(id)

struct ump_named_policy {
    char name[32];
    ump_policy_function decide;
};

/* Generated from the list in policies/Makefile.inc. */
extern const struct ump_named_policy ump_built_in_policies[];
extern const size_t ump_built_in_policy_count;

/* auto, and the policies that it chooses between. Others need no declaration here. */
UMP_DECLARE_POLICY(auto);
UMP_DECLARE_POLICY(demand);
UMP_DECLARE_POLICY(prefetch);
UMP_DECLARE_POLICY(resident);
UMP_DECLARE_POLICY(read_mostly);
UMP_DECLARE_POLICY(zero_copy);
UMP_DECLARE_POLICY(stream);
