/*
 * What umpool found, chose and did. Later releases only add members at the end of these structs,
 * so each call passes the size that its caller was compiled with.
 */
#ifndef UMPOOL_INFO_H
#define UMPOOL_INFO_H

#include <umpool/policy.h>
#include <umpool/pool.h>

UMP_BEGIN_C_

/** Strings are good until the pool is destroyed. Counters run from its creation. */
struct ump_stats {
    const char *name;
    const char *backend, *backend_reason;
    const char *policy;
    const char *chosen, *why; /**< the policy of the latest GPU launch, and its reason; or "" */
    int device;               /**< -1 with the host back end */
    bool on_host, on_device;  /**< where all the nodes are current, as far as umpool moved them */
    bool lost;
    uint64_t max_nodes;
    /** From slot 0 to the highest live node. After kernels allocate or free, it is only an upper
     * bound until the host next uses or counts the nodes. */
    uint64_t used_bytes;
    uint64_t host_bytes;   /**< of nodes and bitmap that may have been touched */
    uint64_t device_bytes; /**< of nodes and bitmap held on the GPU */

    uint64_t launches;     /**< and brackets, on either side */
    uint64_t cpu_launches; /**< those of them that ran on the CPU */
    uint64_t host_turns;   /**< times that the host used the nodes after GPU launches */
    /** Copied or prefetched, bitmap included. Page faults and mapped accesses are not seen. */
    uint64_t bytes_to_device, bytes_to_host;
    uint64_t mapped_launches, streamed_launches;
    uint64_t hints_given;   /**< prefetch and advice calls */
    uint64_t hints_skipped; /**< those that the GPU does not support, or that failed */
    uint64_t plans_lowered, evictions;
    double seconds_waited;                     /**< by the host, for this pool's work */
    uint64_t failed_allocations;               /**< in kernels, as of the last wait */
    uint64_t blocks_to_device, blocks_to_host; /**< of nodes; see UMPOOL_BLOCK */
    uint64_t host_glances;  /**< ended host turns that took less than half of the blocks */
    uint64_t faults_served; /**< touches of closed blocks through kept pointers */
};

/** What was asked of the CUDA driver for a managed pool's used range, as it reports it back. */
struct ump_advice {
    enum ump_prefer prefer;
    bool read_mostly, accessed_by_device;
    enum ump_prefer last_prefetch; /**< UMP_PREFER_ANYWHERE for none, or for a mixture */
};

/** Strings are good until ump_shutdown. */
struct ump_device_info {
    const char *name, *pci_bus_id;
    int major, minor, multiprocessors;
    int numa_node; /**< the nearest; -1 if unknown, or on a machine with one */
    uint64_t total_bytes, free_bytes;
    bool managed, concurrent_managed, pageable_access, host_register, same_host_pointer, integrated;
};

struct ump_system_info {
    bool built_with_cuda, built_with_managed;
    int runtime_version, driver_version; /**< 1000 * major + 10 * minor, or 0 */
    int devices;
    const char *no_device_reason;         /**< "" if there is one */
    const char *backend, *backend_reason; /**< for a pool created now with the default config */
    int cpu_threads;
};

struct ump_option_info {
    const char *name, *help;
    const char *accepts;       /**< the good values, in words */
    const char *default_value; /**< "" for none */
    const char *value;         /**< as given, or the default */
    bool from_environment;
};

UMP_API ump_status ump_pool_stats_(struct ump_pool *pool, struct ump_stats *stats, size_t size);
UMP_API ump_status ump_pool_advice_(struct ump_pool *pool, struct ump_advice *advice, size_t size);
UMP_API ump_status ump_get_system_(struct ump_system_info *info, size_t size);
UMP_API ump_status ump_get_device_(int device, struct ump_device_info *info, size_t size);
UMP_API bool ump_get_option_(size_t index, struct ump_option_info *info, size_t size);

/** Neither waits nor moves anything, and works on a lost pool. */
static inline ump_status ump_pool_stats(struct ump_pool *pool, struct ump_stats *stats)
{
    return ump_pool_stats_(pool, stats, sizeof *stats);
}

/** @return UMP_ERR_UNSUPPORTED unless the pool is managed; UMP_ERR_INVALID if it is empty. */
static inline ump_status ump_pool_advice(struct ump_pool *pool, struct ump_advice *advice)
{
    return ump_pool_advice_(pool, advice, sizeof *advice);
}

/** @return what creating a default pool would, if the environment is bad or cannot be met. */
static inline ump_status ump_get_system(struct ump_system_info *info)
{
    return ump_get_system_(info, sizeof *info);
}

static inline ump_status ump_get_device(int device, struct ump_device_info *info)
{
    return ump_get_device_(device, info, sizeof *info);
}

/** Option 0, 1, ... as the environment has it now, good or bad; false after the last. */
static inline bool ump_get_option(size_t index, struct ump_option_info *info)
{
    return ump_get_option_(index, info, sizeof *info);
}

UMP_END_C_

#endif
