/* What tune measured, for its report. */
#pragma once

#include "base/trace.h"
#include "tools/timed_run.h"
#include <stdbool.h>

#define MAX_REPEATS 1000
#define MAX_CANDIDATES 32

/* One setting of the environment. */
struct candidate {
    const char *name; /* a policy, or "cpu" */
    bool on_gpu;
    char *policy, *backend; /* for UMPOOL_POLICY and UMPOOL_BACKEND; NULL keeps the user's */
    int runs;               /* timed ones that succeeded */
    double seconds[MAX_REPEATS];
    struct outcome latest; /* it does not run again after a failure */
};

struct tuning {
    char **words;
    char *command; /* the words, quoted */
    int repeats;
    double timeout;
    const char *no_gpu_reason; /* or NULL */
    char *pool_rules;          /* of the user's UMPOOL_POLICY; every GPU run keeps them */
    bool interrupted;
    struct ump_effort *effort;            /* of the current run */
    uint64_t most_work[UMP_EFFORT_KINDS]; /* of any run so far */
    bool work_skipped;                    /* by a run, which ends the tuning */
    size_t count;
    struct candidate candidate[MAX_CANDIDATES];
};

/* Ranks the candidates and prints the report. Returns whether it names a winner. */
bool tune_report(const struct tuning *tuning, bool json);
