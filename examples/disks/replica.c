/* One replica: Metropolis moves, with a linked list of disks for each cell. */
#include "disks.h"

#include <umpool/trial.h>

#define NODE(ref) UMP_VIEW_AT(struct node, view, ref)

/* To the nearest image. */
static inline UMP_HOST_DEVICE uint64_t squared_distance(struct point a, struct point b)
{
    const int32_t x = (int32_t)(a.x - b.x), y = (int32_t)(a.y - b.y);

    return (uint64_t)((int64_t)x * x) + (uint64_t)((int64_t)y * y);
}

/* The band itself, and then the one on each side, for a `turn` of 0, 1 and 2. */
static inline UMP_HOST_DEVICE uint32_t band_near(const struct model *model, uint32_t coordinate,
                                                 uint32_t turn)
{
    const uint32_t band = band_of(model, coordinate) + (turn == 2 ? model->cells - 1 : turn);

    return band < model->cells ? band : band - model->cells;
}

static inline UMP_HOST_DEVICE uint32_t count_near(const struct model *model)
{
    return model->cells == 1 ? 1 : 9;
}

static inline UMP_HOST_DEVICE ump_ref cell_near(const struct model *model, struct point point,
                                                uint32_t i)
{
    return cell_at(model, band_near(model, point.x, i % 3), band_near(model, point.y, i / 3));
}

static inline UMP_HOST_DEVICE bool has_room(const struct model *model, struct ump_view view,
                                            ump_ref disk, struct point centre)
{
    for (uint32_t i = 0; i < count_near(model); i++)
        UMP_VIEW_FOREACH (const struct node, other, view, &NODE(cell_near(model, centre, i))->disks)
            if (squared_distance(centre, other->centre) < model->contact && UMP_REF(other) != disk)
                return false;
    return true;
}

static inline UMP_HOST_DEVICE bool try_move(const struct model *model, struct ump_view view,
                                            struct ump_random *random)
{
    const ump_ref disk = 1 + ump_random_below(random, model->disks);
    const struct point from = NODE(disk)->centre;
    struct point to = from;

    to.x += ump_random_below(random, 2 * model->stride + 1) - model->stride;
    to.y += ump_random_below(random, 2 * model->stride + 1) - model->stride;
    if (!has_room(model, view, disk, to))
        return false;
    if (cell_of(model, to) != cell_of(model, from)) {
        ump_view_remove(view, &NODE(cell_of(model, from))->disks, disk);
        ump_view_push(view, &NODE(cell_of(model, to))->disks, disk);
    }
    NODE(disk)->centre = to;
    return true;
}

/*
 * Fitting a cubic to the pair distribution over the window, and reading it at contact, comes to
 * giving a pair at the fraction u of the window a weight of 16 - 120u + 240u^2 - 140u^3. So a
 * replica needs no histogram. Both u and the weight are in units of 1 / WINDOW_STEPS.
 */
static inline UMP_HOST_DEVICE int64_t weight_at(int64_t u)
{
    const int64_t one = WINDOW_STEPS, square = u * u / one, cube = u * u * u / (one * one);

    return 16 * one - 120 * u + 240 * square - 140 * cube;
}

static inline UMP_HOST_DEVICE int64_t weigh_pairs(const struct model *model, struct ump_view view,
                                                  ump_ref disk)
{
    const struct point centre = NODE(disk)->centre;
    int64_t weight = 0;

    for (uint32_t i = 0; i < count_near(model); i++) {
        UMP_VIEW_FOREACH (const struct node, other, view,
                          &NODE(cell_near(model, centre, i))->disks) {
            const uint64_t gap = squared_distance(centre, other->centre) - model->contact;

            if (UMP_REF(other) != disk && gap < model->window_step * WINDOW_STEPS)
                weight += weight_at((int64_t)(gap / model->window_step));
        }
    }
    return weight;
}

UMP_TRIAL(run_replica, trial, struct node, next, struct model, model)
{
    int64_t accepted = 0, weight = 0;
    ump_ref sampled = 1;

    for (uint64_t left = model->settling_moves + model->moves; left--;) {
        const bool moved = try_move(model, trial->view, &trial->random);

        if (left >= model->moves)
            continue;
        accepted += moved;
        if (left % MOVES_PER_SAMPLE == 0) {
            weight += weigh_pairs(model, trial->view, sampled);
            sampled = sampled < model->disks ? sampled + 1 : 1;
        }
    }
    ump_record_real(trial, EXCESS_PRESSURE, (double)weight * model->pressure_per_weight);
    ump_record_int(trial, ACCEPTED_MOVES, accepted);
}
