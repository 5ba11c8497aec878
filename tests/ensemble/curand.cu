/* Our streams against cuRAND's own code, which its header can compile for the host. */
#include "suite.h"

#include <umpool/random.h>

#if __has_include(<curand_kernel.h>)
#define QUALIFIERS static inline __host__ __device__
#include <curand_kernel.h>

CASE(streams_are_those_of_curand)
{
    const uint64_t numbers[] = { 0, 1, 0xffffffff, 0x100000000, 1000000000000, UINT64_MAX };

    for (const uint64_t seed : numbers) {
        for (const uint64_t stream : numbers) {
            ump_random ours = ump_random_stream(seed, stream);
            curandStatePhilox4_32_10_t theirs;

            curand_init(seed, stream, 0, &theirs);
            for (int i = 0; i < 1000; i++)
                assert_int_equal(ump_random_u32(&ours), curand(&theirs));
        }
    }
}
#else
CASE(streams_are_those_of_curand)
{
    skip();
}
#endif

CASE_FILE("curand", ONLY_IF(on_host, streams_are_those_of_curand))
