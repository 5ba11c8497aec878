/* Its launches count whether or not they succeed, so it needs no GPU. */
__global__ void set(int *value)
{
    *value = 1;
}

int main()
{
    int *value;
    void *arguments[] = { &value };

    if (cudaMallocManaged(&value, sizeof *value) != cudaSuccess)
        return 1;
    set<<<1, 1>>>(value);
    cudaLaunchKernel(set, 1, 1, arguments);
    cudaDeviceSynchronize();
    return cudaFree(value) != cudaSuccess;
}
