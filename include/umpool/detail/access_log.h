/*
 * What accesses through a view tell the library: the first mistake, and writes that it might
 * otherwise miss. The log of a GPU launch lies in page-locked host memory, so the host needs no
 * copy to read it. It is touched only off the usual path.
 */
#ifndef UMPOOL_DETAIL_ACCESS_LOG_H
#define UMPOOL_DETAIL_ACCESS_LOG_H

#include <umpool/atomic.h>

/* The comments give the value that is logged with each. */
enum ump_access_error_ {
    UMP_WRONG_TYPE_ = 1, /* the type's size */
    UMP_WRONG_VIEW_, /* its index, for which the launch has no use; such a view has it as `link` */
    UMP_WRONG_REF_,  /* the ref */
    UMP_WRONG_LIST_, /* nothing: it uses lists in a pool that has no link */
    UMP_WRONG_USE_   /* nothing: it allocates or frees, and did not declare that */
};

struct ump_access_log_ {
    uint64_t error;         /* an ump_access_error_ in the high half and its value in the low */
    uint32_t opened;        /* a pointer for writing was given out by a read-only view */
    uint32_t nil_opened;    /* one was given out for UMP_NIL, so slot 0 may have been written */
    uint32_t links_changed; /* by a map that was asked to watch them */
    void (*notify)(struct ump_access_log_ *log); /* on the host, called after an error */
};

/* On a GPU the load is cached, so only the first threads cross the bus. */
UMP_INLINE_ void ump_log_flag_(uint32_t *flag)
{
#ifdef __CUDA_ARCH__
    if (!__ldca(flag))
        *flag = 1;
#else
    if (!ump_atomic_load_u32(flag))
        ump_atomic_store_u32(flag, 1);
#endif
}

UMP_INLINE_ void ump_log_error_(struct ump_access_log_ *log, enum ump_access_error_ kind,
                                uint32_t value)
{
    const uint64_t error = (uint64_t)kind << 32 | value;

#ifdef __CUDA_ARCH__
    if (!__ldca(&log->error))
        log->error = error;
#else
    uint64_t none = 0;

    if (__atomic_compare_exchange_n(&log->error, &none, error, 0, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) &&
        log->notify)
        log->notify(log);
#endif
}

/* Memory that a mistaken access goes to, so that the kernel ends and the mistake can be named. */
#define UMP_DECOY_BYTES_ 16384

UMP_INLINE_ char *ump_decoy_(void)
{
    static char decoy[UMP_DECOY_BYTES_] __attribute__((aligned(256)));

    return decoy;
}

#endif
