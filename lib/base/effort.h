/* Counts of the work that a command does, by which `umpool tune` knows that its runs are alike. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Names a file that holds one struct ump_effort. All of the command's processes add to it. */
#define UMP_EFFORT_VARIABLE "UMP_TUNE_COUNTERS"
#define UMP_EFFORT_MAGIC UINT64_C(0x31746e756f63706d)

enum ump_effort_kind {
    UMP_EFFORT_LAUNCHES, /* of kernels and algorithms */
    UMP_EFFORT_TRIALS,
    UMP_EFFORT_ENSEMBLES, /* that were created */
    UMP_EFFORT_KINDS
};

struct ump_effort {
    uint64_t magic;
    _Atomic uint64_t count[UMP_EFFORT_KINDS];
};

/* Does nothing unless tune started the program. */
void ump_effort_add(enum ump_effort_kind kind, uint64_t count);
