/* Its launches count whether or not they succeed, so it needs no GPU. */
__global__ void set(int *value)
{
    *value = 1;
}

int main(int argc, char **)
{
    int *value;
    void *arguments[] = { &value };

    if (cudaMallocManaged(&value, sizeof *value) != cudaSuccess)
        return 1;
    set<<<1, 1>>>(value);
    cudaLaunchKernel(set, 1, 1, arguments);
    /* With per-thread streams this is an inline function, which an unoptimised build emits. */
    if (argc > 1)
        cudaGraphLaunch(nullptr, 0);
    cudaDeviceSynchronize();
    return cudaFree(value) != cudaSuccess;
}
