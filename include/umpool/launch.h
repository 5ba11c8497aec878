/*
 * Launches. One visits every node that is live when it begins, in no order, whatever list the node
 * is in. Launches that share a pool run in the order made. One runs on the CPU if one of its pools
 * has the host back end, or if nvcc did not compile its kernel.
 *
 * On a GPU it is queued. But if a pool is managed, streamed or reached across the bus, the call
 * returns when the kernel has finished, unless that pool's config has no_kept_pointers.
 */
#ifndef UMPOOL_LAUNCH_H
#define UMPOOL_LAUNCH_H

#include <umpool/pool.h>

UMP_BEGIN_C_

#define UMP_MAX_USES 8

/** Add to a use's access: the launch touches few of the pool's nodes. It is only a hint. */
#define UMP_SPARSE 0x10u

/** Add to a use's access: the launch frees nodes of the pool. That counts as writing it. */
#define UMP_MAY_FREE 0x20u

/** Add to a use's access: the launch may allocate, even if `allocs` is 0, and may free. */
#define UMP_MAY_ALLOCATE 0x40u

/**
 * One pool of a launch. If it is declared with UMP_READS, a write through UMP_VIEW_AT or a list
 * primitive is still kept. So read it through const types, as any other costs a fetch of the pool.
 */
struct ump_use {
    struct ump_pool *pool;
    unsigned flags;  /**< an ump_access, and any of the three above; 0 ends the list */
    uint32_t allocs; /**< the most nodes that the launch allocates, less those it has freed */
};

/** The pools of a launch. One that is named twice gets the sum of both uses. */
struct ump_uses {
    struct ump_use use[UMP_MAX_USES];
};

static inline uint32_t ump_allocs_(uint64_t most)
{
    return most < UMP_MAX_NODES ? (uint32_t)most : UMP_MAX_NODES;
}

/* clang-format off */
#define UMP_USE(pool, flags) { pool, (unsigned)(flags), 0 }
#define UMP_READS(pool) UMP_USE(pool, UMP_READ)
#define UMP_WRITES(pool) UMP_USE(pool, UMP_WRITE)
#define UMP_UPDATES(pool) UMP_USE(pool, UMP_READ_WRITE)

/** For <umpool/allocate.h>. Both also update the pool, and one that allocates may free too. */
#define UMP_FREES(pool) UMP_USE(pool, UMP_READ_WRITE | UMP_MAY_FREE)
#define UMP_ALLOCATES(pool, most) { pool, UMP_READ_WRITE | UMP_MAY_ALLOCATE, ump_allocs_(most) }

/** For example UMP_USES(UMP_UPDATES(vertices), UMP_READS(edges)). */
#define UMP_USES(...) \
    (UMP_AT_MOST_(UMP_MAX_USES, ump_use, __VA_ARGS__) UMP_LITERAL_(ump_uses){ { __VA_ARGS__ } })
/* clang-format on */

/** Declares `ump_status name(struct ump_pool *, args_type)`, which UMP_MAP defines. */
#define UMP_DECLARE_MAP(name, node_type, args_type) \
    UMP_EXTERN_C_ ump_status name(struct ump_pool *, args_type)

/** Declares `ump_status name(struct ump_uses, args_type)`, which UMP_EACH defines. */
#define UMP_DECLARE_EACH(name, node_type, args_type) \
    UMP_EXTERN_C_ ump_status name(struct ump_uses, args_type)

/** The same for UMP_TEAM. */
#define UMP_DECLARE_TEAM(name, node_type, args_type) UMP_DECLARE_EACH(name, node_type, args_type)

/**
 * Waits for all launches and ended brackets.
 * @return the first error of a launch or a view since the last wait: a refusal, a failed
 *         allocation, a type larger than the nodes, a ref out of range, a write through UMP_NIL, or
 *         an undeclared view, allocation or free. After a kernel's fault, always that.
 */
UMP_API ump_status ump_wait(void);

struct CUstream_st; /* a cudaStream_t points to one */

/* What stream 0 means is chosen for each source file, so it is spelt out there. */
static inline struct CUstream_st *ump_stream_(struct CUstream_st *stream)
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    return stream ? stream : (struct CUstream_st *)2;
#else
    return stream ? stream : (struct CUstream_st *)1;
#endif
}

/** Lends pools to your own kernels and library calls, from ump_begin to ump_end. */
struct ump_bracket {
    struct ump_view view[UMP_MAX_USES]; /**< for the GPU, in the order of the uses */
    void *state_;
};

UMP_API ump_status ump_begin_(struct ump_bracket *bracket, const struct ump_uses *uses,
                              struct CUstream_st *stream);

/**
 * Makes the pools current on the GPU for work that you queue on `stream`, without waiting for it.
 * Until ump_end, other uses of those pools get UMP_ERR_BUSY, unless both sides only read.
 * A graph may be captured and replayed inside a bracket, but a bracket cannot be captured.
 *
 * @return UMP_ERR_UNSUPPORTED if a pool has the host back end, or `stream` is capturing.
 */
static inline ump_status ump_begin(struct ump_bracket *bracket, struct ump_uses uses,
                                   struct CUstream_st *stream)
{
    return ump_begin_(bracket, &uses, ump_stream_(stream));
}

/**
 * Ends a bracket, on the thread that began it, without waiting. Later uses of its pools follow
 * what its stream holds now. While the stream is capturing it fails, and the bracket stays open.
 * Synchronise the stream before you use a pointer to a node from before the bracket.
 */
UMP_API ump_status ump_end(struct ump_bracket *bracket);

UMP_END_C_

#endif
