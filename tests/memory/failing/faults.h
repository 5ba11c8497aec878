/* Makes the nth CUDA call, mmap or allocation fail, and counts what the library holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum victim {
    CUDA_CALL,
    KERNEL,
    MAPPING,
    ALLOCATION
};

enum course {
    ONCE,
    UNTIL_NOTICED, /* that function goes on failing until a step does */
    FOR_GOOD,      /* all of its kind go on failing, and the program gives up */
    STICKY
};

struct fault {
    enum victim victim;
    enum course course;
    unsigned n; /* 0 for no fault */
    bool other_error;
};

/* What has come of it. */
struct damage {
    const char *function; /* the first to fail, or NULL */
    unsigned releases_refused;
    bool out_of_reach; /* a wait, or entering the device, was refused more than once */
};

extern struct damage damage;

/* Call it after resetting the double. */
void faults_arm(struct fault armed);

/* While they are paused, calls neither fail nor count. */
void faults_pause(bool pause);
void faults_end(void);

/* For the test's own allocators: counts a call, and tells whether it is to fail. */
bool fault_strikes(enum victim victim, const char *function);

bool context_has_failed(void);

struct holdings {
    size_t blocks, mapped_bytes, cuda_objects, descriptors;
};

struct holdings holdings_now(void);
