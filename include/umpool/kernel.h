/*
 * Defines kernels. A C compiler builds such a file for the CPU; `nvcc -x cu` for the CPU and the
 * GPU. Arguments are copied at the call. They hold values and refs, never host pointers.
 * Functions that a body calls are marked UMP_HOST_DEVICE, or nvcc fails to compile the call.
 */
#ifndef UMPOOL_KERNEL_H
#define UMPOOL_KERNEL_H

#include <umpool.h>
#include <umpool/allocate.h>
#include <umpool/along.h>
#include <umpool/atomic.h>
#include <umpool/detail/job.h>
#include <umpool/operator.h>
#include <umpool/team.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#ifdef __CUDACC__
#include <umpool/detail/each.cuh>
#include <umpool/detail/map.cuh>

/* The entry is made in the user's own file, as only that file's CUDA runtime knows its kernels. */
#define UMP_GPU_ENTRY_(name, launcher, node_type, args_type)                                \
    namespace                                                                               \
    {                                                                                       \
    struct name##_call_ {                                                                   \
        template <class... Parameters> __device__ static void run(Parameters... parameters) \
        {                                                                                   \
            name##_body_(parameters...);                                                    \
        }                                                                                   \
    };                                                                                      \
    }                                                                                       \
    static int name##_gpu_(const struct ump_job_ *ump_job)                                  \
    {                                                                                       \
        return ump_detail::launcher<name##_call_, node_type, args_type>(*ump_job);          \
    }
#define UMP_GPU_OF_(name) name##_gpu_
#else
#define UMP_GPU_ENTRY_(name, launcher, node_type, args_type)
#define UMP_GPU_OF_(name) NULL
#endif

/* Padding may hold half of an old pointer, which UMPOOL_CHECK must not take for an argument. */
#if defined __NVCC__ || defined __clang__ || __GNUC__ < 11
#define UMP_CLEAR_PADDING_(type, value) (void)(value)
#elif defined __cplusplus
#define UMP_CLEAR_PADDING_(type, value) \
    __builtin_clear_padding((std::remove_cv<type>::type *)(value))
#else
#define UMP_CLEAR_PADDING_(type, value) \
    __builtin_clear_padding((__typeof__((void)0, *(type *)0) *)(value))
#endif

#define UMP_DESCRIPTOR_(name, form, node_type, args_type)                                      \
    UMP_MUST_BE_PLAIN_(node_type)                                                              \
    UMP_MUST_BE_PLAIN_(args_type)                                                              \
    static void name##_clear_(void *ump_args)                                                  \
    {                                                                                          \
        UMP_CLEAR_PADDING_(args_type, ump_args);                                               \
    }                                                                                          \
    static const struct ump_kernel_ name##_kernel_ = { UMP_KERNEL_ABI_,                        \
                                                       #name,                                  \
                                                       form,                                   \
                                                       UMP_ACCESS_OF_(node_type),              \
                                                       sizeof(node_type),                      \
                                                       sizeof(args_type),                      \
                                                       name##_cpu_,                            \
                                                       UMP_GPU_OF_(name),                      \
                                                       __alignof__(args_type) < sizeof(void *) \
                                                           ? NULL                              \
                                                           : name##_clear_ };

#define UMP_MAP_BODY_(name, node_type, node, args_type, args)                              \
    UMP_INLINE_ void name##_body_(node_type *node UMP_UNUSED_, args_type args UMP_UNUSED_, \
                                  ump_ref ump_self_ UMP_UNUSED_)

#define UMP_EACH_BODY_(name, node_type, node, args_type, args)                             \
    UMP_INLINE_ void name##_body_(node_type *node UMP_UNUSED_, args_type args UMP_UNUSED_, \
                                  ump_ref ump_self_ UMP_UNUSED_,                           \
                                  const struct ump_view *ump_views_ UMP_UNUSED_)

/**
 * Defines `ump_status name(struct ump_pool *, args_type)`, which runs the block that follows on
 * every live node. The block sees `node_type *node` and `args_type args`, and may touch nothing
 * else. `node` may point to a copy, which is what lets a map run at memory speed and be streamed.
 */
#define UMP_MAP(name, node_type, node, args_type, args)                                          \
    UMP_DECLARE_MAP(name, node_type, args_type);                                                 \
    UMP_MAP_BODY_(name, node_type, node, args_type, args);                                       \
    static __attribute__((noinline)) void name##_loop_(const struct ump_job_ *ump_job)           \
    {                                                                                            \
        args_type ump_args = *(const __typeof__(args_type) *)ump_job->arguments;                 \
        node_type *ump_nodes = (node_type *)(void *)ump_job->view[0].base;                       \
        UMP_VISIT_(ump_job, ump_slot,                                                            \
                   name##_body_(ump_nodes + ump_slot, ump_args, (ump_ref)ump_slot))              \
    }                                                                                            \
    static void name##_cpu_(const struct ump_job_ *ump_job)                                      \
    {                                                                                            \
        if (ump_job->watch_links)                                                                \
            ump_run_watched_(name##_loop_, ump_job);                                             \
        else                                                                                     \
            name##_loop_(ump_job);                                                               \
    }                                                                                            \
    UMP_GPU_ENTRY_(name, launch_map, node_type, args_type)                                       \
    UMP_DESCRIPTOR_(name, UMP_FORM_MAP_, node_type, args_type)                                   \
    ump_status name(struct ump_pool *ump_visited, args_type ump_args)                            \
    {                                                                                            \
        const struct ump_uses ump_all = { { UMP_USE(ump_visited, UMP_ACCESS_OF_(node_type)) } }; \
        return ump_launch_(&name##_kernel_, &ump_all, &ump_args);                                \
    }                                                                                            \
    UMP_MAP_BODY_(name, node_type, node, args_type, args)

/**
 * Defines `ump_status name(struct ump_uses, args_type)`, which runs the block that follows on every
 * live node of the first pool. The block may touch any node of the pools used, as declared, through
 * UMP_VIEW. If the first pool is only read, `node_type` is const.
 */
#define UMP_EACH(name, node_type, node, args_type, args) \
    UMP_WITH_VIEWS_(name, UMP_FORM_EACH_, launch_each, node_type, node, args_type, args)

#define UMP_WITH_VIEWS_(name, form, launcher, node_type, node, args_type, args)              \
    UMP_DECLARE_EACH(name, node_type, args_type);                                            \
    UMP_EACH_BODY_(name, node_type, node, args_type, args);                                  \
    static void name##_cpu_(const struct ump_job_ *ump_job)                                  \
    {                                                                                        \
        args_type ump_args = *(const __typeof__(args_type) *)ump_job->arguments;             \
        const struct ump_job_ ump_own = *ump_job;                                            \
        UMP_VISIT_(&ump_own, ump_slot,                                                       \
                   name##_body_(UMP_VISITED_(node_type, ump_own.view[0], (ump_ref)ump_slot), \
                                ump_args, (ump_ref)ump_slot, ump_own.view))                  \
    }                                                                                        \
    UMP_GPU_ENTRY_(name, launcher, node_type, args_type)                                     \
    UMP_DESCRIPTOR_(name, form, node_type, args_type)                                        \
    ump_status name(struct ump_uses ump_all, args_type ump_args)                             \
    {                                                                                        \
        return ump_launch_(&name##_kernel_, &ump_all, &ump_args);                            \
    }                                                                                        \
    UMP_EACH_BODY_(name, node_type, node, args_type, args)
/* NOLINTEND(bugprone-macro-parentheses) */

/** In a body: the ref of the node that is being visited. */
#define UMP_SELF ((ump_ref)ump_self_)

/** In the body of a UMP_EACH or UMP_TEAM: the view of use 0, 1, ... of the launch. */
#define UMP_VIEW(index) (ump_views_[index])

#endif
