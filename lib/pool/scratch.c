#include "pool/scratch.h"

#include "os/pages.h"
#include <stdlib.h>

static void release(struct ump_scratch *scratch)
{
    if (scratch && scratch->memory)
        ump_pages_release(scratch->memory, scratch->bytes);
    free(scratch);
}

struct ump_scratch *ump_scratch_take(struct ump_pool *pool, size_t bytes)
{
    struct ump_scratch *scratch = atomic_exchange(&pool->runtime->scratch, NULL);

    if (scratch && scratch->bytes >= bytes) {
        scratch->user = bytes > scratch->bytes / 2 ? pool : scratch->user;
        return scratch;
    }
    release(scratch);
    scratch = malloc(sizeof *scratch);
    if (!scratch)
        return NULL;
    scratch->user = pool;
    scratch->bytes = ump_round_up(bytes, ump_page_size());
    scratch->memory = ump_pages_reserve(scratch->bytes, UMP_BLOCK);
    if (scratch->memory)
        return scratch;
    release(scratch);
    return NULL;
}

void ump_scratch_return(struct ump_runtime *runtime, struct ump_scratch *scratch)
{
    release(atomic_exchange(&runtime->scratch, scratch));
}

void ump_scratch_trim(struct ump_pool *pool, size_t most)
{
    struct ump_scratch *scratch = atomic_exchange(&pool->runtime->scratch, NULL);

    if (scratch && scratch->user == pool && scratch->bytes > most)
        release(scratch);
    else if (scratch)
        ump_scratch_return(pool->runtime, scratch);
}
