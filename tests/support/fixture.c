#include "fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct ump_pool *pools[64];

/* A test failed inside a bracket. Later ones would all fail too, and hide the one that matters. */
static bool stuck;

static pthread_mutex_t errors_lock = PTHREAD_MUTEX_INITIALIZER;
static char errors[16][1024];
static size_t error_count;

static void record(enum ump_log_level level, const char *message, void *data)
{
    (void)data;
    if (level != UMP_LOG_ERROR)
        return;
    pthread_mutex_lock(&errors_lock);
    if (error_count < COUNT_OF(errors))
        snprintf(errors[error_count], sizeof errors[0], "%s", message);
    error_count++;
    pthread_mutex_unlock(&errors_lock);
}

size_t claim_errors(void)
{
    size_t count = error_count;

    error_count = 0;
    return count;
}

void check_logged(const char *subject, const char *cause, const char *file, int line)
{
    size_t count = claim_errors();

    for (size_t i = 0; i < count && i < COUNT_OF(errors); i++)
        if (strcasestr(errors[i], subject) && strcasestr(errors[i], cause))
            return;
    fail_at(file, line, "no error mentions '%s' and '%s'; the first of %zu: %s", subject, cause,
            count, count ? errors[0] : "");
}

void set_option(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void clear_options(void)
{
    for (size_t i = 0; environ[i];) {
        char name[256];

        if (strncmp(environ[i], "UMPOOL_", strlen("UMPOOL_"))) {
            i++;
            continue;
        }
        snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        require(getenv(name), "cannot clear %s", name);
        set_option(name, NULL);
    }
}

void fixture_begin(const char *backend)
{
    if (stuck) {
        fprintf(stderr, "Stopping: the last test left a pool in use.\n");
        exit(1);
    }
    clear_options();
    set_option("UMPOOL_BACKEND", backend);
    ump_set_log_handler(record, NULL);
    claim_errors();
}

void fixture_end(void)
{
    assert_ok(ump_wait());
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        if (pools[i])
            assert_ok(pool_close(pools[i]));
    assert_ok(ump_shutdown());
    require(claim_errors() == 0, "an unexpected error was logged: %s", errors[0]);
}

int fixture_abandon(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        if (pools[i])
            pool_close(pools[i]);
    stuck = ump_shutdown() != UMP_OK;
    return 0;
}

bool backend_is_here(const char *backend)
{
    struct ump_system_info info;
    ump_status status;

    fixture_begin(backend);
    status = ump_get_system(&info);
    ump_shutdown();
    /* Any other failure is for the tests to report. */
    return status != UMP_ERR_UNSUPPORTED;
}

static struct ump_pool **place_of(const struct ump_pool *pool)
{
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        if (pools[i] == pool)
            return &pools[i];
    fail_at(__FILE__, __LINE__, "too many pools, or one that pool_open did not make");
}

struct ump_pool *pool_open(struct ump_pool_config config, const char *name)
{
    struct ump_pool **place = place_of(NULL);

    config.name = name;
    assert_ok(ump_pool_create(&config, place));
    return *place;
}

ump_status pool_close(struct ump_pool *pool)
{
    struct ump_pool **place = place_of(pool);
    ump_status status = ump_pool_destroy(pool);

    if (status != UMP_ERR_BUSY)
        *place = NULL;
    return status;
}

struct ump_stats stats_of(struct ump_pool *pool)
{
    struct ump_stats stats;

    assert_ok(ump_pool_stats(pool, &stats));
    return stats;
}

uint64_t count_of(struct ump_pool *pool)
{
    uint64_t count;

    assert_ok(ump_pool_count(pool, &count));
    return count;
}

double sum_of(struct ump_pool *pool, struct ump_field field)
{
    double sum;

    assert_ok(ump_sum(pool, field, &sum));
    return sum;
}

ump_ref must_alloc(struct ump_pool *pool)
{
    ump_ref ref = ump_alloc(pool);

    require(ref != UMP_NIL, "ump_alloc failed: %s", ump_last_message());
    return ref;
}
