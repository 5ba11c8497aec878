/* The memory that the process holds, by the kernel's and the driver's books. */
#ifndef BENCH_USAGE_H
#define BENCH_USAGE_H

struct usage {
    double host, page_tables, device; /* bytes; the first is the resident set */
};

struct usage usage_now(void);

/* Starts the threads and loads the code, which a process pays for once, whatever its pools. */
void warm_up(void);

#endif
