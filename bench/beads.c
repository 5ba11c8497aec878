#include "beads.h"

#include <stdio.h>
#include <stdlib.h>

size_t chain_size(unsigned index)
{
    const size_t most = UMP_MAX_NODES / 4;

    return index == 0   ? settings.nodes / 16
           : index == 1 ? settings.nodes
                        : 4 * (settings.nodes < most ? settings.nodes : most);
}

const char *chain_title(const char *what, size_t count)
{
    static char title[96];
    const bool round = count % (1 << 20) == 0;

    snprintf(title, sizeof title, "%s, %zu%s", what, round ? count >> 20 : count,
             round ? "Mi" : "");
    return title;
}

static void shuffle(ump_ref *refs, size_t count)
{
    for (size_t i = count; i > 1; i--) {
        const size_t j = scramble(scramble((uint32_t)i)) * (uint64_t)i >> 32;
        const ump_ref ref = refs[j];

        refs[j] = refs[i - 1];
        refs[i - 1] = ref;
    }
}

struct chain *beads_create(size_t count, bool shuffled)
{
    struct chain *chain = must_malloc(sizeof *chain);
    const size_t link_bytes = (count + 1) * sizeof(uint32_t);
    struct ump_view view;

    *chain = (struct chain){ .count = count,
                             .nth = must_malloc(link_bytes),
                             .links = must_malloc(link_bytes) };
    chain->pool = open_pool((struct ump_pool_config)UMP_POOL_CONFIG(struct bead, next), count);
    must(ump_alloc_many(chain->pool, count, chain->nth));
    must(ump_host_view(chain->pool, UMP_READ_WRITE, &view));
    if (shuffled)
        shuffle(chain->nth, count);
    chain->nth[count] = chain->links[UMP_NIL] = UMP_NIL;
    chain->list = (struct ump_list){ chain->nth[0], chain->nth[count - 1] };
#pragma omp parallel for
    for (uint32_t i = 0; i < count; i++) {
        chain->links[chain->nth[i]] = chain->nth[i + 1];
        *UMP_VIEW_AT(struct bead, view, chain->nth[i]) = (struct bead){
            .position = i, .amount = amount_at(i), .wrong = 1, .next = chain->nth[i + 1]
        };
    }
    must(draw_keys(chain->pool, 0));
    must(ump_wait());
    return chain;
}

void chain_rank(struct chain *chain)
{
    must(chain->order ? ump_order_update(chain->order)
                      : ump_order_create(UMP_ONE_LIST(chain->pool, &chain->list), &chain->order));
    must(ump_wait());
}

void chain_check(struct chain *chain, enum bead_check check)
{
    double wrong;

    must(check_beads(chain->order, UMP_USES(UMP_UPDATES(chain->pool)), check));
    must(ump_sum(chain->pool, UMP_FIELD(struct bead, wrong), &wrong));
    if (wrong != 0 || ump_order_length(chain->order) != chain->count ||
        ump_order_nth(chain->order, 0) != chain->list.head)
        fail("wrong result: %.0f of %zu nodes, in an order of %u", wrong, chain->count,
             ump_order_length(chain->order));
}

void beads_destroy(struct chain *chain)
{
    ump_order_destroy(chain->order);
    must(ump_pool_destroy(chain->pool));
    free(chain->links);
    free(chain->nth);
    free(chain);
}
