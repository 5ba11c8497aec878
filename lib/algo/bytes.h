/* A copy for steps, whose size is known only when they run. */
#pragma once

#include <umpool/base.h>

UMP_INLINE_ void ump_copy_bytes(char *to, const char *from, size_t size)
{
#ifdef __CUDA_ARCH__
    /* There, memcpy would move a byte at a time. */
    const uintptr_t all = (uintptr_t)to | (uintptr_t)from | size;
    const uint32_t unit = all % 8 == 0 ? 8 : all % 4 == 0 ? 4 : 1;

#pragma unroll 1
    for (uint32_t i = 0; i < size; i += unit)
        if (unit == 8)
            *(uint64_t *)(to + i) = *(const uint64_t *)(from + i);
        else if (unit == 4)
            *(uint32_t *)(to + i) = *(const uint32_t *)(from + i);
        else
            to[i] = from[i];
#else
    if (size == 4)
        __builtin_memcpy(to, from, 4);
    else if (size == 8)
        __builtin_memcpy(to, from, 8);
    else
        __builtin_memcpy(to, from, size);
#endif
}
