#include "launch/stock.h"

#include "launch/prefix.h"
#include "launch/stock_steps.h"
#include "pool/hazards.h"
#include "pool/supply.h"

/* Stripes leave gaps at the top of the range, which only a large launch does not notice. */
#define STRIPED_FROM (1u << 18)

static int stock_one(struct ump_pool *pool, const struct ump_request *request,
                     const uint32_t **visit)
{
    const struct ump_supply_layout layout = ump_supply_layout(pool, pool->used, request->allocs);
    struct ump_runner runner = { .pool = pool, .on_gpu = request->side == UMP_SIDE_DEVICE };
    const uint32_t words = (uint32_t)ump_ceil_div(pool->used, 32);
    char *memory = request->view.control_;
    const struct stock stock = {
        .supply = request->view.control_,
        .live = request->view.live,
        .counts = (uint32_t *)(memory + layout.counts),
        .holes = (ump_ref *)(memory + layout.holes),
        .cells = (uint64_t *)(memory + layout.cells),
        .chain = layout.chain ? memory + layout.chain : request->view.base,
        .chain_stride = layout.chain ? sizeof(ump_ref) : request->view.stride,
        .generations = (uint8_t *)memory + layout.generations,
        .ring_cells = request->allocates ? layout.ring_cells : 0,
        .used = pool->used,
        .words = request->allocs ? words : 0,
        .slots = request->slots,
        .allocs = request->allocs,
        .stripes = runner.on_gpu && request->allocs >= STRIPED_FROM ? UMP_STRIPES_ : 1,
    };

    if (runner.on_gpu)
        runner.error = ump_hazards_join(pool, UMP_WRITE);
    if (stock.words) {
        ump_step(&runner, &stock_count, words + 1, &stock);
        ump_prefix_sum(&runner, stock.counts, words + 1, memory + layout.prefix);
        ump_step(&runner, &stock_list, 4 * (size_t)words, &stock);
    }
    ump_step(&runner, &stock_note_vacant, pool->tracked_slots, &stock);
    ump_step(&runner, &stock_open, ump_max(stock.ring_cells, 1) * UMP_STRIPES_, &stock);
    if (visit) {
        ump_step_copy(&runner, memory + layout.snapshot, stock.live, words * sizeof(uint32_t));
        *visit = (const uint32_t *)(memory + layout.snapshot);
    }
    if (runner.on_gpu)
        ump_hazards_note(pool, UMP_READ);
    return runner.error;
}

int ump_stock(struct ump_party *party, const uint32_t **visit)
{
    int error = 0;

    if (visit)
        *visit = party->of_use[0]->request.view.live;
    for (struct ump_member *member = party->member;
         member < party->member + party->members && !error; member++)
        if (member->request.view.control_)
            error = stock_one(member->pool, &member->request,
                              member == party->of_use[0] ? visit : NULL);
    return error;
}
