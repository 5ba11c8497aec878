/* One run of a workload with one fault, judged against a run without. */
#pragma once

#include "faults.h"
#include <umpool.h>
#include <umpool/pointers.h>

#define POOLS 3
#define LISTS 4
#define MOST_STEPS 48

/* The heap makes a region for one block of this size. */
#define OWN_REGION (40 << 20)

/* All that a workload owns, so that a run can look at it and release it at any point. */
struct world {
    struct ump_pool *pool[POOLS];
    struct ump_list lists[LISTS]; /* of the first pool */
    struct ump_order *order;
    struct ump_moves *moves;
    struct ump_ensemble *ensemble;
    struct ump_import import;
    void *blocks[8]; /* of the heap */
    void *card;      /* the program's own, as is the stream */
    struct CUstream_st *stream;
    const void *plain; /* more that a failed step must leave alone */
    size_t plain_bytes;
};

extern struct world world;

struct workload {
    const char *name;
    void (*run)(void);
    const char *policy, *limit;
    void (*salvage)(void); /* checks its files, after any ending; may be NULL */
    bool from_cold;        /* the faults begin before the GPU is started */
    bool needs_gpu, mirror_only, long_only;
    bool must_map;  /* so it cannot do without page-locking */
    bool uses_heap; /* which lasts as long as the process, and keeps memory for later */
};

/* Hashes of the world as a step begins. */
struct sight {
    uint64_t pool[POOLS + 1], plain, results;
};

struct record {
    struct sight sights[MOST_STEPS];
    struct holdings kept;
};

enum ending {
    NOT_REACHED, /* the workload makes fewer such calls */
    UNNOTICED,   /* the right result, with no error */
    RECOVERED,   /* an error, and the right result at the next try */
    REFUSED,     /* an error, and the program gave up */
    LOST,        /* with the GPU */
    HALF_DONE,   /* lost, as refusals went on in the middle of a step */
    ENDINGS
};

/* With no fault it fills the record. Anything wrong ends the process. */
enum ending run_once(const struct workload *workload, struct fault fault, struct record *record);

/* For workloads */

#define expect(condition, ...) ((condition) ? (void)0 : complain(__VA_ARGS__))
_Noreturn void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A call that may fail, and is then tried again. It may not return at all. */
#define STEP(call) for (step_begin(#call, false); step_again(call);)

/* One that changes a pool in several parts, of which the first cannot be undone. */
#define STEP_IN_PARTS(call) for (step_begin(#call, true); step_again(call);)

void step_begin(const char *text, bool in_parts);
bool step_again(ump_status status);

/* A result, which must be what the run without a fault had. */
void result(const void *data, size_t bytes);

unsigned warnings_heard(void);
