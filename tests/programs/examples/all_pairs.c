/* The particles example against a serial version that has no cells and looks at every pair. */
#include "examples/disks/setup.h"
#include "tests/support/cases.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <umpool/random.h>

#include <cmocka.h>

#define MOST_DISKS 256
#define REPLICAS 3

struct serial {
    const struct model *model;
    struct ump_random random;
    struct point at[MOST_DISKS];
};

static uint64_t squared_gap(uint32_t a, uint32_t b)
{
    const uint64_t direct = a > b ? a - b : b - a, around = ((uint64_t)1 << 32) - direct;

    return direct < around ? direct * direct : around * around;
}

static uint64_t squared_distance(struct point a, struct point b)
{
    return squared_gap(a.x, b.x) + squared_gap(a.y, b.y);
}

static bool fits(const struct serial *serial, uint32_t disk, struct point centre)
{
    for (uint32_t other = 0; other < serial->model->disks; other++)
        if (other != disk && squared_distance(centre, serial->at[other]) < serial->model->contact)
            return false;
    return true;
}

static struct serial begin(const struct model *model, uint64_t seed, uint64_t replica)
{
    struct serial serial = { .model = model, .random = ump_random_stream(seed, replica) };

    for (uint32_t disk = 0; disk < model->disks; disk++)
        serial.at[disk] = starting_point(model->disks, disk);
    return serial;
}

static bool move(struct serial *serial)
{
    const int64_t stride = serial->model->stride;
    const uint32_t disk = ump_random_below(&serial->random, serial->model->disks);
    struct point to = serial->at[disk];

    to.x += (uint32_t)ump_random_between(&serial->random, -stride, stride);
    to.y += (uint32_t)ump_random_between(&serial->random, -stride, stride);
    if (!fits(serial, disk, to))
        return false;
    serial->at[disk] = to;
    return true;
}

static double excess_pressure_at(const struct serial *serial, uint32_t disk)
{
    const struct model *model = serial->model;
    const double window = (double)model->window_step * WINDOW_STEPS / (double)model->contact;
    double neighbours = 0;

    for (uint32_t other = 0; other < model->disks; other++) {
        const double squared = (double)squared_distance(serial->at[disk], serial->at[other]);
        const double u = (squared / (double)model->contact - 1) / window;

        if (other != disk && u < 1)
            neighbours += (16 - 120 * u + 240 * u * u - 140 * u * u * u) / window;
    }
    return model->ideal_pressure * neighbours / 2;
}

static void assert_same_disks(struct ump_ensemble *ensemble, uint64_t replica,
                              const struct serial *serial)
{
    struct ump_view view;

    assert_int_equal(ump_ensemble_replay(ensemble, replica, &view), UMP_OK);
    for (uint32_t disk = 0; disk < serial->model->disks; disk++)
        assert_memory_equal(&UMP_VIEW_AT(struct node, view, disk + 1)->centre, &serial->at[disk],
                            sizeof(struct point));
}

CASE(agrees_after_each_move)
{
    struct request request = { .disks = 72, .packing = 0.65, .moves = 1, .replicas = 1, .seed = 5 };
    const struct model first = plan_model(&request);
    struct serial serial = begin(&first, request.seed, 0);

    for (; request.moves <= 200; request.moves++) {
        const struct model model = plan_model(&request);
        struct ump_ensemble *ensemble = create_replicas(&request, &model);

        move(&serial);
        assert_same_disks(ensemble, 0, &serial);
        ump_ensemble_destroy(ensemble);
    }
}

/* The tallies come from the GPU if there is one. One different move would change all after it. */
static void compare_runs(uint32_t disks, double packing)
{
    const uint32_t samples = 4000;
    const struct request request = { disks,    packing, 1001, (uint64_t)samples * MOVES_PER_SAMPLE,
                                     REPLICAS, 7 };
    const struct model model = plan_model(&request);
    struct ump_ensemble *ensemble = create_replicas(&request, &model);
    struct ump_tally tally;
    uint64_t accepted = 0;
    double excess = 0;

    assert_int_equal(ump_ensemble_run(ensemble), UMP_OK);
    for (uint64_t replica = 0; replica < REPLICAS; replica++) {
        struct serial serial = begin(&model, request.seed, replica);

        for (uint64_t i = 0; i < request.settling_moves; i++)
            move(&serial);
        for (uint32_t sample = 0; sample < samples; sample++) {
            for (int i = 0; i < MOVES_PER_SAMPLE; i++)
                accepted += move(&serial);
            excess += excess_pressure_at(&serial, sample % disks) / samples / REPLICAS;
        }
        assert_same_disks(ensemble, replica, &serial);
    }
    assert_in_range(accepted, 1, REPLICAS * request.moves - 1);
    assert_int_equal(ump_ensemble_tally(ensemble, ACCEPTED_MOVES, &tally), UMP_OK);
    assert_int_equal(llround(tally.mean * REPLICAS), accepted);
    assert_int_equal(ump_ensemble_tally(ensemble, EXCESS_PRESSURE, &tally), UMP_OK);
    assert_true(fabs(tally.mean - excess) < 1e-3 * fabs(excess));
    ump_ensemble_destroy(ensemble);
}

CASE(agrees_over_long_runs)
{
    compare_runs(256, 0.65);
    compare_runs(72, 0.85);  /* a crystal, with a narrow window */
    compare_runs(100, 0.02); /* moves that jump over cells */
    compare_runs(9, 0.6);    /* three cells a side */
    compare_runs(4, 0.5);    /* one cell */
}

CASE(no_start_has_an_overlap)
{
    for (uint32_t disks = 2; disks <= MOST_DISKS; disks++) {
        const double packing = disks >= 64 ? 0.72 : 0.3;
        const struct model model =
            plan_model(&(struct request){ .disks = disks, .packing = packing, .moves = 1 });
        const struct serial serial = begin(&model, 0, 0);

        for (uint32_t disk = 0; disk < disks; disk++)
            assert_true(fits(&serial, disk, serial.at[disk]));
    }
}

CASE_FILE("all_pairs", ALWAYS(agrees_after_each_move), ALWAYS(agrees_over_long_runs),
          ALWAYS(no_start_has_an_overlap))

int main(int argc, char **argv)
{
    return run_suite(NULL, argc, argv);
}
