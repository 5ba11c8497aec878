#include "peers_bare.h"

#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

namespace
{

/* Without it, each scan and sort would pay for cudaMalloc. They hold one block at a time. */
struct kept_memory {
    using value_type = char;

    thrust::device_vector<char> block;
    bool lent = false;

    char *allocate(std::ptrdiff_t bytes)
    {
        if (lent)
            return thrust::device_malloc<char>(bytes).get();
        if (block.size() < (size_t)bytes)
            block.resize(bytes);
        lent = true;
        return block.data().get();
    }

    void deallocate(char *memory, size_t)
    {
        if (memory == block.data().get())
            lent = false;
        else
            thrust::device_free(thrust::device_pointer_cast(memory));
    }
};

struct draw_key {
    uint32_t round;

    __device__ void operator()(bead &b) const
    {
        b.key = key_at(b.position, round);
    }
};

struct float_of_bead {
    __host__ __device__ size_t operator()(size_t i) const
    {
        return i * (sizeof(bead) / sizeof(float));
    }
};

/* The same member of every bead. */
auto column(float *first)
{
    return thrust::make_permutation_iterator(
        first,
        thrust::make_transform_iterator(thrust::counting_iterator<size_t>(0), float_of_bead{}));
}

struct pull_key {
    const bead *beads;
    uint32_t *keys, *places;

    __device__ void operator()(uint32_t i) const
    {
        keys[i] = beads[i].key;
        places[i] = i;
    }
};

/* So that a bead moves in two words. */
struct whole_bead {
    uint4 words[sizeof(bead) / sizeof(uint4)];
};

template <class Work> int error_of(Work work)
{
    try {
        work();
        return cudaDeviceSynchronize();
    } catch (const thrust::system_error &error) {
        return error.code().value();
    } catch (const std::bad_alloc &) {
        return cudaErrorMemoryAllocation;
    }
}

} // namespace

struct flat {
    thrust::device_vector<whole_bead> beads, sorted;
    thrust::device_vector<uint32_t> keys, places;
    kept_memory memory;

    explicit flat(size_t count) : beads(count), sorted(count), keys(count), places(count)
    {
    }
};

int flat_create(size_t count, flat **made)
{
    return error_of([&] { *made = new flat(count); });
}

void flat_destroy(flat *f)
{
    delete f;
}

bead *flat_beads(flat *f)
{
    return (bead *)f->beads.data().get();
}

/* Sorting keys and then gathering gets a radix sort, where a comparison would get a merge sort. */
static void run(flat &f, flat_work work, uint32_t round)
{
    const auto policy = thrust::cuda::par_nosync(f.memory);
    const uint32_t count = (uint32_t)f.beads.size();
    uint32_t *const keys = f.keys.data().get(), *const places = f.places.data().get();
    bead *const beads = flat_beads(&f);

    if (work == FLAT_MAP) {
        thrust::for_each_n(policy, beads, count, draw_key{ round });
    } else if (work == FLAT_SCAN) {
        const auto amounts = column(&beads->amount);

        thrust::inclusive_scan(policy, amounts, amounts + count, column(&beads->balance));
    } else {
        thrust::for_each_n(policy, thrust::counting_iterator<uint32_t>(0), count,
                           pull_key{ beads, keys, places });
        thrust::stable_sort_by_key(policy, keys, keys + count, places);
        thrust::gather(policy, places, places + count, f.beads.data().get(), f.sorted.data().get());
        f.beads.swap(f.sorted);
    }
}

int flat_run(flat *f, flat_work work, uint32_t round)
{
    return error_of([&] { run(*f, work, round); });
}

int bare_alloc_async(void **node, size_t bytes, cudaStream_t stream)
{
    const cudaError_t error = cudaMallocAsync(node, bytes, stream);

    /* The caller goes on without it, and the next launch must not find the error. */
    if (error == cudaErrorNotSupported)
        cudaGetLastError();
    return error;
}

int bare_free_async(void *node, cudaStream_t stream)
{
    return cudaFreeAsync(node, stream);
}
