/* The host's working memory. One block is kept between calls, as fresh pages cost a fault each. */
#pragma once

#include "pool/runtime.h"

struct ump_scratch {
    char *memory;
    size_t bytes;
};

/* At least that many bytes, for this thread alone, or NULL. */
struct ump_scratch *ump_scratch_take(struct ump_runtime *runtime, size_t bytes);

/* Keeps it in place of the one that is kept now. NULL only releases that. */
void ump_scratch_return(struct ump_runtime *runtime, struct ump_scratch *scratch);
