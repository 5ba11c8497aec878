#include "setup.h"

#include "examples/example.h"

#include <math.h>

/* Lengths here are fractions of the box's side. */
#define BOX 0x1p32
#define CLOSE_PACKING 0.9069

#define NARROWEST_WINDOW 0.001

/* Rows of sites, each shifted by about half a column against the last. */
struct lattice {
    uint32_t rows, columns;
    double shift;   /* in columns; all the rows' shifts add up to whole ones */
    double spacing; /* no two sites are closer */
};

static struct lattice roomiest_lattice(uint32_t disks)
{
    struct lattice best = { 1, disks, 0, 1.0 / disks };

    for (uint32_t rows = 2; rows * rows <= 4 * disks; rows++) {
        const uint32_t columns = (disks + rows - 1) / rows;
        const double shift = floor(rows / 2.0) / rows;
        const double spacing =
            fmin(fmin(1.0 / columns, 2.0 / rows), hypot(shift / columns, 1.0 / rows));

        if (spacing > best.spacing)
            best = (struct lattice){ rows, columns, shift, spacing };
    }
    return best;
}

/* The sites that are left over are spread among the disks. */
struct point starting_point(uint32_t disks, uint32_t index)
{
    const struct lattice lattice = roomiest_lattice(disks);
    const uint32_t site = (uint32_t)((uint64_t)index * lattice.rows * lattice.columns / disks);
    const uint32_t row = site / lattice.columns, column = site % lattice.columns;

    return (struct point){
        (uint32_t)llround((column + row * lattice.shift) / lattice.columns * BOX),
        (uint32_t)llround((double)row / lattice.rows * BOX),
    };
}

/* Cells are as wide as the window reaches. In a dilute gas, more of them would only be empty. */
static uint32_t count_cells(uint32_t disks, double reach)
{
    const uint32_t cells = (uint32_t)fmin(1 / (reach + 2 / BOX), sqrt(2.0 * disks));

    return cells < 3 ? 1 : cells;
}

/*
 * As a fraction of the squared diameter. A wider window has less noise, but a cubic must still
 * fit the pair distribution, which gets steeper as the disks have less room.
 */
static double choose_window(double packing, double densest)
{
    return fmin(fmin(0.1 / packing, 1), (densest / packing - 1) / 2);
}

struct model plan_model(const struct request *request)
{
    /* Beyond half the box, a disk could touch two images of another. */
    const double spacing = fmin(roomiest_lattice(request->disks).spacing, 0.5);
    const double densest = request->disks * M_PI / 4 * spacing * spacing;
    const double diameter = spacing * sqrt(request->packing / densest);
    const double window = choose_window(request->packing, densest);
    const double stride = fmin(diameter * (sqrt(CLOSE_PACKING / request->packing) - 1), 0.25);

    if (window < NARROWEST_WINDOW)
        errx(EXIT_USAGE, "%" PRIu32 " disks can start at a packing fraction of at most %.3f",
             request->disks, floor(1000 * densest / (1 + 2 * NARROWEST_WINDOW)) / 1000);

    struct model model = {
        .disks = request->disks,
        .cells = count_cells(request->disks, diameter * sqrt(1 + window)),
        .stride = (uint32_t)(stride * BOX),
        .contact = (uint64_t)(diameter * diameter * BOX * BOX),
        .settling_moves = request->settling_moves,
        .moves = request->moves,
        .ideal_pressure = request->packing * 4 / M_PI,
    };
    const uint64_t samples = (request->moves + MOVES_PER_SAMPLE - 1) / MOVES_PER_SAMPLE;

    model.window_step = (uint64_t)((double)model.contact * window / WINDOW_STEPS);

    /*
     * The virial theorem: P = P_ideal (1 + n / 2), where n is a disk's number of neighbours for
     * each unit of (r / d)^2, at contact.
     */
    model.pressure_per_weight =
        model.ideal_pressure / 2 * (double)model.contact /
        ((double)model.window_step * WINDOW_STEPS * WINDOW_STEPS * (double)samples);
    return model;
}

/* A new pool numbers its nodes from 1. */
static struct ump_pool *build_start(const struct model *model)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct node, next);
    const uint32_t nodes = model->disks + model->cells * model->cells;
    struct ump_pool *pool;
    struct ump_view view;

    config.name = "start";
    config.max_nodes = nodes;
    must(ump_pool_create(&config, &pool), "create the pool");
    for (uint32_t i = 0; i < nodes; i++)
        if (ump_alloc(pool) == UMP_NIL)
            must(ump_last_error(), "allocate a node");
    must(ump_host_view(pool, UMP_READ_WRITE, &view), "reach the pool");
    for (ump_ref cell = model->disks + 1; cell <= nodes; cell++)
        *UMP_VIEW_AT(struct node, view, cell) = (struct node){ .disks = UMP_LIST_INIT };
    for (ump_ref disk = 1; disk <= model->disks; disk++) {
        const struct point centre = starting_point(model->disks, disk - 1);

        UMP_VIEW_AT(struct node, view, disk)->centre = centre;
        ump_view_push(view, &UMP_VIEW_AT(struct node, view, cell_of(model, centre))->disks, disk);
    }
    return pool;
}

struct ump_ensemble *create_replicas(const struct request *request, const struct model *model)
{
    static const struct ump_tally_config tallies[] = {
        [EXCESS_PRESSURE] = { .name = "excess pressure", .resolution = 1e-9 },
        [ACCEPTED_MOVES] = { .name = "accepted moves" },
    };
    struct ump_ensemble_config config = UMP_ENSEMBLE_CONFIG;
    struct ump_ensemble *ensemble;

    config.trials = request->replicas;
    config.seed = request->seed;
    config.tallies = tallies;
    config.tally_count = sizeof tallies / sizeof *tallies;
    config.start = build_start(model);
    must(run_replica(&config, *model, &ensemble), "create the replicas");
    must(ump_pool_destroy(config.start), "destroy the pool");
    return ensemble;
}
