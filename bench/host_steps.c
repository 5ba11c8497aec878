#include "host_steps.h"

#include <stdlib.h>

static void check_zone(const struct host_steps *s, struct motion motion, ump_ref ref)
{
    if (!motion_is_right(&motion, ref, s->zones.history))
        fail("wrong result: zone %u under %s", ref, zones_stats(&s->zones).policy);
}

static void read_one(struct host_steps *s)
{
    const ump_ref ref = pick_ref(&s->picks, s->zones.count);

    check_zone(s, UMP_AT(const struct zone, s->zones.pool, ref)->motion, ref);
}

static void read_kept(struct host_steps *s)
{
    const ump_ref ref = pick_ref(&s->picks, s->zones.count);

    check_zone(s, s->kept[ref - 1].motion, ref);
}

static ump_ref new_zone(struct host_steps *s, ump_ref next)
{
    const ump_ref ref = ump_alloc(s->zones.pool);

    if (ref == UMP_NIL)
        fail("%s", ump_last_message());
    *UMP_AT(struct zone, s->zones.pool, ref) =
        (struct zone){ expected_motion(ref, s->zones.history), next };
    return ref;
}

static void append(struct host_steps *s)
{
    for (int i = 0; i < FEW_NODES; i++)
        must(ump_list_append(s->zones.pool, &s->list, new_zone(s, UMP_NIL)));
    s->zones.count += FEW_NODES;
}

/* The pool is full, so the new node gets the freed slot, and with it the place in the list. */
static void replace(struct host_steps *s)
{
    for (int i = 0; i < FEW_NODES; i++) {
        const ump_ref ref = pick_ref(&s->picks, s->zones.count);
        const struct zone old = *UMP_AT(struct zone, s->zones.pool, ref);

        check_zone(s, old.motion, ref);
        must(ump_free(s->zones.pool, ref));
        if (new_zone(s, old.next) != ref)
            fail("the slot of ref %u was not used again", ref);
    }
}

static void walk(struct host_steps *s)
{
    size_t right = 0;

    UMP_FOREACH (const struct zone, zone, s->zones.pool, &s->list)
        right += zone->motion.velocity[0] >= 1;
    if (!right || right != s->zones.count)
        fail("wrong result: a walk found %zu of %zu zones", right, s->zones.count);
    read_one(s);
}

const struct host_step step_read = { read_one, 32, false },
                       step_read_kept = { read_kept, 32, false },
                       step_append = { append, 32, false }, step_replace = { replace, 4, false },
                       step_walk = { walk, 1, false }, step_walk_shuffled = { walk, 1, true };

static void link_zones(struct host_steps *s, struct zone *first)
{
    const size_t count = s->zones.count;
    ump_ref *nth = must_malloc(count * sizeof *nth);

    for (size_t i = 0; i < count; i++) {
        const size_t other = s->step->shuffled ? pick_ref(&s->picks, i + 1) - 1 : i;

        nth[i] = other == i ? UMP_NIL : nth[other];
        nth[other] = (ump_ref)i + 1;
    }
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        first[nth[i] - 1].next = i + 1 < count ? nth[i + 1] : UMP_NIL;
    s->list = (struct ump_list){ nth[0], nth[count - 1] };
    free(nth);
}

struct host_steps host_steps_create(const struct host_step *step, size_t count, const char *policy,
                                    bool keeps_pointers)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct zone, next);
    struct host_steps s = { .step = step,
                            .zones = { .count = count, .stride = sizeof(struct zone) } };
    const size_t appended =
        (size_t)FEW_NODES * step_append.batch * (LEARNING_TURNS + settings.repeats);
    struct zone *first;

    config.policy = policy;
    config.no_kept_pointers = !keeps_pointers;
    s.zones.pool =
        fill_pool(open_pool(config, step == &step_append ? count + appended : count), count);
    s.kept = first = ump_host_range(s.zones.pool, 1, count, UMP_READ_WRITE);
    if (!first)
        fail("%s", ump_last_message());
    array_fill(first, count, sizeof *first);
    link_zones(&s, first);
    return s;
}

double host_steps_time(void *state)
{
    struct host_steps *s = state;
    const unsigned batch = settings.quick ? 1 : s->step->batch;
    const double start = now();

    for (unsigned i = 0; i < batch; i++) {
        zones_advance(&s->zones, 1);
        s->step->use(s);
    }
    return (now() - start) / batch;
}

void host_steps_race(const struct host_step *step, struct contestant *contestants, size_t count)
{
    /* A walk in random order takes seconds. */
    if (step->shuffled)
        race(contestants, count, 2, settings.repeats < 3 ? settings.repeats : 3);
    else
        race(contestants, count, LEARNING_TURNS, settings.repeats);
}

void host_steps_finish(struct host_steps *s)
{
    const struct zone *first = ump_host_range(s->zones.pool, 1, s->zones.count, UMP_READ);
    uint64_t live;
    size_t right = 0;

    if (!first)
        fail("%s", ump_last_message());
    must(ump_pool_count(s->zones.pool, &live));
#pragma omp parallel for reduction(+ : right)
    for (size_t i = 0; i < s->zones.count; i++)
        right += motion_is_right(&first[i].motion, (ump_ref)i + 1, s->zones.history);
    if (live != s->zones.count || right != live)
        fail("wrong result: %zu of %zu zones after host steps", right, s->zones.count);
    must(ump_pool_destroy(s->zones.pool));
}
