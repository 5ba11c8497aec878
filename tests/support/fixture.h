/* Gives each test a fresh library, records its messages, and cleans up even after a failure. */
#pragma once

#include "check.h"

UMP_BEGIN_C_

/* Clears UMPOOL_* from the environment, then asks for `backend`. */
void fixture_begin(const char *backend);

/* Destroys the remaining pools and shuts down. All must succeed, with no error left unclaimed. */
void fixture_end(void);

/* A CMocka teardown: the same without the checks, so that one failure does not cause others. */
int fixture_abandon(void **state);

void set_option(const char *name, const char *value);

/* Whether the machine and the build offer a back end. No pool may exist. */
bool backend_is_here(const char *backend);

/* A pool that the fixture destroys, unless pool_close does so first. For the main thread. */
struct ump_pool *pool_open(struct ump_pool_config config, const char *name);
ump_status pool_close(struct ump_pool *pool);

struct ump_stats stats_of(struct ump_pool *pool);
uint64_t count_of(struct ump_pool *pool);
double sum_of(struct ump_pool *pool, struct ump_field field);
ump_ref must_alloc(struct ump_pool *pool);

/* Claims the errors logged so far. One of them must hold both texts, in any letter case. */
#define assert_logged(subject, cause) check_logged(subject, cause, __FILE__, __LINE__)
void check_logged(const char *subject, const char *cause, const char *file, int line);

#define assert_refused(call, status, subject, cause) \
    (assert_status(call, status), assert_logged(subject, cause))

/* Claims the errors logged so far, and counts them. */
size_t claim_errors(void);

UMP_END_C_
