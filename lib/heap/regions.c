#include "heap/regions.h"

#include "heap/heap_row.h"
#include "heap/lifetime.h"
#include "heap/tracts.h"
#include "os/pages.h"
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <umpool/detail/hooks.h>

/* Made ahead for stream callbacks, where CUDA cannot be asked. */
#define SPARE_BYTES (32 * UMP_MIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ump_tract *_Atomic first, *_Atomic spare;
static unsigned visitors;
static atomic_bool any_waiting, any_dead;
static atomic_int captures, catching_up;

struct ump_tract *ump_tracts_visit(void)
{
    pthread_mutex_lock(&lock);
    visitors++;
    pthread_mutex_unlock(&lock);
    return first;
}

void ump_tracts_end_visit(void)
{
    pthread_mutex_lock(&lock);
    visitors--;
    pthread_mutex_unlock(&lock);
}

static void add(struct ump_tract *tract)
{
    pthread_mutex_lock(&lock);
    tract->next = first;
    first = tract;
    if (tract->kind == UMP_TRACT_WAITING)
        any_waiting = true;
    if (tract->dead)
        any_dead = true;
    pthread_mutex_unlock(&lock);
}

/* Releasing CUDA's memory can wait for the device, which would spoil a capture. */
static void release_dead(bool may_call_cuda)
{
    struct ump_tract *taken = NULL;

    may_call_cuda = may_call_cuda && !captures;
    pthread_mutex_lock(&lock);
    if (!visitors) {
        any_dead = false;
        for (struct ump_tract *_Atomic *link = &first, *tract; (tract = *link);)
            if (tract->dead && (may_call_cuda || !ump_tract_is_reachable(tract))) {
                *link = tract->next;
                tract->next = taken;
                taken = tract;
            } else {
                any_dead = any_dead || tract->dead;
                link = &tract->next;
            }
    }
    pthread_mutex_unlock(&lock);
    for (struct ump_tract *next; taken; taken = next) {
        next = taken->next;
        if (ump_tract_destroy(taken, ump_site_peek()))
            free(taken);
        else
            add(taken);
    }
}

void ump_tracts_note_waiting(void)
{
    any_waiting = true;
}

static void lock_waiting(const struct ump_site *site)
{
    catching_up++;
    any_waiting = false;
    for (struct ump_tract *tract = ump_tracts_visit(); tract; tract = tract->next) {
        if (!tract->dead)
            ump_tract_lock(tract, site);
        while (tract->kind == UMP_TRACT_LOCKING) /* by another thread */
            sched_yield();
        if (tract->kind == UMP_TRACT_WAITING && !tract->dead)
            any_waiting = true;
    }
    ump_tracts_end_visit();
    catching_up--;
}

const struct ump_site *ump_tracts_catch_up(void)
{
    if (!ump_lifetime_allows_cuda())
        return NULL;
    ump_lifetime_bar();

    const struct ump_site *site = ump_site_settle();

    if (site && site->device)
        ump_lifetime_watch_exit();
    if (site && (any_waiting || catching_up))
        lock_waiting(site);
    if (site && any_dead)
        release_dead(true);
    ump_lifetime_unbar();
    return site;
}

/*
 * A relinked malloc must not fail where libc's would not, so its launches are refused instead.
 * Nothing stands between any other caller and a kernel. No kernel runs on a failed device.
 */
static bool will_do(const struct ump_tract *tract, const struct ump_site *site)
{
    return !site || !site->device || site->device->failure || ump_tract_is_reachable(tract) ||
           ump_heap_is_relinked();
}

static struct ump_tract *create(const struct ump_site *site, size_t bytes, bool huge)
{
    struct ump_tract *tract = calloc(1, sizeof *tract);

    if (!tract)
        return NULL;
    ump_lifetime_bar();

    bool made = ump_tract_create(tract, site, bytes, huge);

    ump_lifetime_unbar();
    if (made && will_do(tract, site)) {
        add(tract);
        return tract;
    }
    if (made)
        ump_tract_destroy(tract, site);
    free(tract);
    return NULL;
}

size_t ump_heap_region_ready(void)
{
    return spare && !ump_lifetime_allows_cuda() ? SPARE_BYTES : SIZE_MAX;
}

bool ump_heap_commits_regions(void)
{
    const struct ump_site *site = ump_site_peek();

    return site && site->device && site->backend != &ump_backend_managed;
}

struct ump_heap_region *ump_heap_region_get(size_t bytes, bool huge)
{
    int error = errno;
    const struct ump_site *site = ump_lifetime_is_ending() ? NULL : ump_tracts_catch_up();
    struct ump_tract *tract = !site && bytes <= SPARE_BYTES ? atomic_exchange(&spare, NULL) : NULL;

    if (!site && ump_site_peek() && !ump_site_peek()->device)
        site = ump_site_peek(); /* it needs no CUDA call */
    if (tract)
        tract->region.bytes = ump_round_up(bytes, ump_page_size());
    else
        tract = create(site, bytes, huge);
    errno = error;
    return tract ? &tract->region : NULL;
}

void ump_heap_region_put(struct ump_heap_region *region)
{
    int error = errno;

    pthread_mutex_lock(&lock);
    ((struct ump_tract *)region)->dead = any_dead = true;
    pthread_mutex_unlock(&lock);
    release_dead(ump_lifetime_allows_cuda() && !ump_lifetime_is_ending());
    errno = error;
}

void ump_heap_expect_callback_(void)
{
    const struct ump_site *site = ump_tracts_catch_up();
    struct ump_tract *tract =
        site && site->device && !spare ? create(site, SPARE_BYTES, true) : NULL;
    struct ump_tract *none = NULL;

    if (tract && !atomic_compare_exchange_strong(&spare, &none, tract))
        ump_heap_region_put(&tract->region);
}

void ump_heap_capturing_(int change)
{
    /* A capture may have been begun by code that has no hooks. */
    for (int now = captures; now + change >= 0;)
        if (atomic_compare_exchange_weak(&captures, &now, now + change))
            break;
}

bool ump_tracts_capturing(void)
{
    return captures > 0;
}

size_t ump_tracts_unreachable(void)
{
    size_t bytes = 0;

    for (const struct ump_tract *tract = ump_tracts_visit(); tract; tract = tract->next)
        if (!ump_tract_is_reachable(tract))
            bytes += ump_tract_used(tract);
    ump_tracts_end_visit();
    return bytes;
}

/* Not memcpy, which AddressSanitizer would stop at the first red zone. */
static void copy_words(uint64_t *to, const volatile uint64_t *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *to; i++)
        to[i] = from[i];
}

/* A child inherits none of the memory that a GPU can reach, so it is given a copy. */
void ump_tracts_before_fork(void)
{
    pthread_mutex_lock(&lock);
    for (struct ump_tract *tract = first; tract; tract = tract->next) {
        bool wanted = tract->kind != UMP_TRACT_PLAIN && !tract->dead;

        tract->for_child = wanted ? ump_pages_reserve(tract->length, 0) : NULL;
        if (tract->for_child)
            copy_words(tract->for_child, (const uint64_t *)tract->region.start,
                       ump_tract_used(tract));
    }
}

void ump_tracts_after_fork(bool in_child)
{
    for (struct ump_tract *tract = first; tract; tract = tract->next) {
        if (tract->for_child && in_child)
            mremap(tract->for_child, tract->length, tract->length, MREMAP_MAYMOVE | MREMAP_FIXED,
                   tract->region.start);
        else
            ump_pages_release(tract->for_child, tract->length);
        if (in_child && tract->for_child && !ump_tract_is_cudas(tract))
            tract->kind = UMP_TRACT_PLAIN;
    }
    if (in_child)
        visitors = 0;
    pthread_mutex_unlock(&lock);
}
