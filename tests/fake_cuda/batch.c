/* The batch calls. A batch is checked whole before any of it is queued, and then queued backwards,
 * since it promises no order. */
#include "internal.h"

#if CUDART_VERSION >= 12080
static cudaError_t batch_stream(cudaStream_t handle, struct dbl_stream **stream)
{
    DBL_TRY(dbl_stream_uncaptured(handle, stream));
    DBL_VALID(!dbl_is_legacy(*stream), "a batch cannot use the legacy stream");
    return cudaSuccess;
}

/* starts[k] is the first entry of the batch that uses setting k. */
static cudaError_t check_starts(const size_t *starts, size_t settings, size_t count)
{
    DBL_VALID(starts && settings && starts[0] == 0, "the indices must start at 0");
    for (size_t k = 1; k < settings; k++)
        DBL_VALID(starts[k] > starts[k - 1] && starts[k] < count,
                  "the indices must increase and stay below the count");
    return cudaSuccess;
}

static size_t setting_of(const size_t *starts, size_t settings, size_t entry)
{
    while (starts[--settings] > entry)
        ;
    return settings;
}

struct copies {
    void *const *to;
    const void *const *from;
    const size_t *sizes;
    size_t count;
    const struct cudaMemcpyAttributes *attributes;
    const size_t *starts;
    size_t settings;
};

static cudaError_t check_copy(const struct copies *batch, size_t i)
{
    DBL_VALID(batch->sizes[i], "copy %zu is empty", i);
    DBL_TRY(dbl_copy_check(batch->to[i], batch->from[i], batch->sizes[i], cudaMemcpyDefault));

    const void *ends[] = { batch->to[i], batch->from[i] };
    for (int end = 0; end < 2; end++) {
        const struct dbl_region *region = dbl_region_of(ends[end]);
        DBL_VALID(!region || region->kind != DBL_REGISTERED || dbl.config.can_use_host_pointer,
                  "copy %zu needs the device address of its registered memory", i);
        for (size_t j = 0; j < batch->count; j++)
            DBL_VALID(j == i ||
                          !dbl_overlap(ends[end], batch->sizes[i], batch->to[j], batch->sizes[j]),
                      "copies %zu and %zu depend on each other", i, j);
    }
    return cudaSuccess;
}

static cudaError_t copy_batch(const struct copies *batch, cudaStream_t handle)
{
    struct dbl_stream *stream;

    DBL_VALID(batch->to && batch->from && batch->sizes && batch->attributes && batch->count,
              "null or empty batch");
    DBL_TRY(batch_stream(handle, &stream));
    DBL_TRY(check_starts(batch->starts, batch->settings, batch->count));
    for (size_t k = 0; k < batch->settings; k++)
        DBL_VALID(batch->attributes[k].srcAccessOrder >= cudaMemcpySrcAccessOrderStream &&
                      batch->attributes[k].srcAccessOrder <= cudaMemcpySrcAccessOrderAny,
                  "no valid srcAccessOrder");
    for (size_t i = 0; i < batch->count; i++)
        DBL_TRY(check_copy(batch, i));

    for (size_t i = batch->count; i--;) {
        size_t k = setting_of(batch->starts, batch->settings, i);
        bool now = batch->attributes[k].srcAccessOrder == cudaMemcpySrcAccessOrderDuringApiCall;
        bool staged = now && !dbl_region_of(batch->from[i]);

        DBL_TRY(dbl_copy_submit(batch->to[i], batch->from[i], batch->sizes[i], cudaMemcpyDefault,
                                stream, staged));
        if (now && !staged)
            DBL_TRY(dbl_run_stream(stream));
    }
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void *const *dsts, const void *const *srcs, const size_t *sizes,
                                 size_t count, struct cudaMemcpyAttributes *attrs,
                                 size_t *attrsIdxs, size_t numAttrs, cudaStream_t stream)
{
#else
cudaError_t cudaMemcpyBatchAsync(void **dsts, void **srcs, size_t *sizes, size_t count,
                                 struct cudaMemcpyAttributes *attrs, size_t *attrsIdxs,
                                 size_t numAttrs, size_t *failIdx, cudaStream_t stream)
{
    if (failIdx)
        *failIdx = SIZE_MAX; /* no copy in particular */
#endif
    DBL_CALL();
    return copy_batch(&(struct copies){ dsts, (const void *const *)srcs, sizes, count, attrs,
                                        attrsIdxs, numAttrs },
                      stream);
}
#endif

#if CUDART_VERSION >= 13000
struct hints {
    void **addresses;
    const size_t *sizes;
    size_t count;
    bool discard, prefetch;
    const struct cudaMemLocation *locations;
    const size_t *starts;
    size_t settings;
};

static struct dbl_place place_of(const struct hints *batch, size_t entry)
{
    if (!batch->prefetch)
        return (struct dbl_place){ DBL_AT_HOST, 0 };

    size_t k = setting_of(batch->starts, batch->settings, entry);
    return (struct dbl_place){ batch->locations[k].type, batch->locations[k].id };
}

static cudaError_t hint_batch(const struct hints *batch, unsigned long long flags,
                              cudaStream_t handle)
{
    struct dbl_stream *stream;

    DBL_VALID(batch->addresses && batch->sizes && batch->count &&
                  (batch->locations || !batch->prefetch),
              "null or empty batch");
    DBL_VALID(!flags, "flags %llu", flags);
    DBL_TRY(batch_stream(handle, &stream));
    if (batch->prefetch)
        DBL_TRY(check_starts(batch->starts, batch->settings, batch->count));
    for (size_t i = 0; i < batch->count; i++) {
        DBL_TRY(dbl_hint_check(batch->addresses[i], batch->sizes[i], place_of(batch, i)));
        DBL_VALID(!batch->discard ||
                      ((uintptr_t)batch->addresses[i] | batch->sizes[i]) % dbl.config.page_size ==
                          0,
                  "only whole pages can be discarded");
    }
    for (size_t i = batch->count; i--;) {
        if (batch->discard)
            dbl_discard_submit(batch->addresses[i], batch->sizes[i], stream);
        if (batch->prefetch)
            dbl_prefetch_submit(batch->addresses[i], batch->sizes[i], place_of(batch, i), stream);
    }
    return cudaSuccess;
}

cudaError_t cudaMemPrefetchBatchAsync(void **dptrs, size_t *sizes, size_t count,
                                      struct cudaMemLocation *prefetchLocs, size_t *prefetchLocIdxs,
                                      size_t numPrefetchLocs, unsigned long long flags,
                                      cudaStream_t stream)
{
    DBL_CALL();
    return hint_batch(&(struct hints){ dptrs, sizes, count, false, true, prefetchLocs,
                                       prefetchLocIdxs, numPrefetchLocs },
                      flags, stream);
}

cudaError_t cudaMemDiscardBatchAsync(void **dptrs, size_t *sizes, size_t count,
                                     unsigned long long flags, cudaStream_t stream)
{
    DBL_CALL();
    return hint_batch(&(struct hints){ dptrs, sizes, count, true, false, NULL, NULL, 0 }, flags,
                      stream);
}

cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void **dptrs, size_t *sizes, size_t count,
                                                struct cudaMemLocation *prefetchLocs,
                                                size_t *prefetchLocIdxs, size_t numPrefetchLocs,
                                                unsigned long long flags, cudaStream_t stream)
{
    DBL_CALL();
    return hint_batch(&(struct hints){ dptrs, sizes, count, true, true, prefetchLocs,
                                       prefetchLocIdxs, numPrefetchLocs },
                      flags, stream);
}
#endif
