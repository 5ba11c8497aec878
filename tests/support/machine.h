/* What the suite runs on: the real machine, or the double. A program links one of the two. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct target {
    const char *machine, *backend;
};

/* Ends with a NULL backend. */
extern const struct target machine_targets[];

bool machine_offers(const char *backend);

/* Around each test. The library is shut down at both times. */
void machine_begin(const struct target *target);
void machine_end(void);

/* Bytes that have crossed the bus, page faults included, where the machine counts them; else 0. */
uint64_t machine_bytes_moved(void);
