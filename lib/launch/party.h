/* The pools of one launch or bracket: each once, in the order in which they are locked. */
#pragma once

#include "pool/acquire.h"
#include <umpool/detail/job.h>

struct ump_member {
    struct ump_pool *pool;
    struct ump_request request;
};

struct ump_party {
    const char *name; /* of the launch */
    unsigned members, uses;
    struct ump_member member[UMP_MAX_USES];
    struct ump_member *of_use[UMP_MAX_USES];
    struct ump_device *device; /* NULL if some pool has the host back end */
    struct ump_audit *audit;   /* while one is open */
    ump_status finding;        /* of the audit */
};

/* Checks the uses, and merges those of one pool. */
ump_status ump_party_form(struct ump_party *party, const char *name, const struct ump_uses *uses);

/* NULL if no use names the pool. */
struct ump_member *ump_party_find(struct ump_party *party, const struct ump_pool *pool);

/* Checks the kernel's node type against the first use. */
ump_status ump_party_fit(struct ump_party *party, const struct ump_kernel_ *kernel);

void ump_party_lock(struct ump_party *party);
void ump_party_unlock(struct ump_party *party);

/* For the rest, the party is locked. */

/* Refuses lost and busy pools, and prepares the others. */
ump_status ump_party_admit(struct ump_party *party, enum ump_side side);

/* Acquires the pools in the order of the uses, so that those named first get the room. */
ump_status ump_party_acquire(struct ump_party *party, struct ump_view *views);
void ump_party_release(struct ump_party *party, bool ran);

/*
 * Makes the UMP_MAX_USES views of a user's kernel test their accesses. The pools are acquired.
 * Returns a CUDA error.
 */
int ump_party_watch(struct ump_party *party, struct ump_view *views);

/* Keeps the pools while the locks are not held. */
void ump_party_hold(struct ump_party *party, enum ump_side side);
void ump_party_let_go(struct ump_party *party, enum ump_side side);

/* Before and after queuing on the main stream. Joining returns a CUDA error. */
int ump_party_join(struct ump_party *party);
void ump_party_note(struct ump_party *party, bool began);

/* With UMPOOL_CHECK, waits for the pools' work, shuts them and gives the audit's finding. The
 * device is entered, if any. */
ump_status ump_party_check(struct ump_party *party);

/* The status for a CUDA error in the launch. */
ump_status ump_party_explain(struct ump_party *party, int error);
