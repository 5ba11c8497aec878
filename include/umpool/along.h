/* Kernels that visit the nodes of an order. <umpool/kernel.h> includes this. */
#ifndef UMPOOL_ALONG_H
#define UMPOOL_ALONG_H

#include <umpool/detail/job.h>

UMP_EXTERN_C_ UMP_API ump_status ump_launch_along_(const struct ump_kernel_ *kernel,
                                                   struct ump_order *order,
                                                   const struct ump_uses *uses, const void *args);

#ifdef __CUDACC__
#include <umpool/detail/queue_kernel.cuh>

namespace ump_detail
{

template <class Body, class Node, class Args>
__global__ void __launch_bounds__(block_threads)
    along_kernel(const __grid_constant__ ump_job_ job, Args args)
{
    const uint64_t rank = (uint64_t)blockIdx.x * block_threads + threadIdx.x;

    if (rank < job.end) {
        const ump_ref ref = job.order.nth_[rank];

        Body::run(UMP_VISITED_(Node, job.view[0], ref), args, ref, &job.view[0], &job.order,
                  (uint32_t)rank);
    }
}

template <class Body, class Node, class Args> int launch_along(const ump_job_ &job)
{
    return queue_kernel(along_kernel<Body, Node, Args>, (job.end - 1) / block_threads + 1,
                        block_threads, job.stream, job, *(const Args *)job.arguments);
}

} // namespace ump_detail
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define UMP_ALONG_BODY_(name, node_type, node, args_type, args)                                 \
    UMP_INLINE_ void name##_body_(                                                              \
        node_type *node UMP_UNUSED_, args_type args UMP_UNUSED_, ump_ref ump_self_ UMP_UNUSED_, \
        const struct ump_view *ump_views_ UMP_UNUSED_,                                          \
        const struct ump_order_view *ump_order_ UMP_UNUSED_, uint32_t ump_rank_ UMP_UNUSED_)

#define UMP_ALONG_ENTRIES_(name, node_type, args_type)                                           \
    static void name##_cpu_(const struct ump_job_ *ump_job)                                      \
    {                                                                                            \
        args_type ump_args = *(const __typeof__(args_type) *)ump_job->arguments;                 \
        const struct ump_job_ ump_own = *ump_job;                                                \
        for (uint32_t ump_rank = ump_own.begin; ump_rank < ump_own.end; ump_rank++) {            \
            const ump_ref ump_self = ump_own.order.nth_[ump_rank];                               \
            name##_body_(UMP_VISITED_(node_type, ump_own.view[0], ump_self), ump_args, ump_self, \
                         ump_own.view, &ump_own.order, ump_rank);                                \
        }                                                                                        \
    }                                                                                            \
    UMP_GPU_ENTRY_(name, launch_along, node_type, args_type)                                     \
    UMP_DESCRIPTOR_(name, UMP_FORM_ALONG_, node_type, args_type)

/**
 * Defines `ump_status name(struct ump_order *, struct ump_uses, args_type)`. It is like UMP_EACH,
 * but visits the nodes of the order, all at once, and the block knows where its node stands. The
 * first use is the order's pool.
 */
#define UMP_ALONG(name, node_type, node, args_type, args)                                     \
    UMP_DECLARE_ALONG(name, node_type, args_type);                                            \
    UMP_ALONG_BODY_(name, node_type, node, args_type, args);                                  \
    UMP_ALONG_ENTRIES_(name, node_type, args_type)                                            \
    ump_status name(struct ump_order *ump_along, struct ump_uses ump_all, args_type ump_args) \
    {                                                                                         \
        return ump_launch_along_(&name##_kernel_, ump_along, &ump_all, &ump_args);            \
    }                                                                                         \
    UMP_ALONG_BODY_(name, node_type, node, args_type, args)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For the body of a UMP_ALONG, beside UMP_SELF and UMP_VIEW. Each costs nothing unless used. */

/** The struct ump_order_view, and the node's rank in it. */
#define UMP_ORDER (*ump_order_)
#define UMP_RANK ((uint32_t)ump_rank_)

/** The index of the node's list, and its position there from 0. */
#define UMP_LIST_INDEX ump_order_view_list_of(UMP_ORDER, UMP_RANK)
#define UMP_POSITION (UMP_RANK - ump_order_view_start(UMP_ORDER, UMP_LIST_INDEX))

/** The refs of its neighbours, or UMP_NIL at an end of its list. No back link is needed. */
#define UMP_PREVIOUS ump_order_before_(UMP_ORDER, UMP_RANK)
#define UMP_NEXT ump_order_after_(UMP_ORDER, UMP_RANK)

#endif
