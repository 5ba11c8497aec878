/* The habits whose outcome depends on the real driver. With an argument, only that one is run. */
#include "check.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

struct cell {
    cell *next;
    int value;
};

/* Keeps a stream busy, so that what the host does next comes first unless something waits. */
__global__ void dawdle()
{
    for (long long start = clock64(); clock64() - start < 100000000;)
        continue;
}

__global__ void raise_all(cell *list)
{
    for (; list; list = list->next)
        list->value++;
}

__global__ void copy_value(cell *to, const cell *from)
{
    to->value = from->value;
}

static cell *push(cell *list, size_t bytes = sizeof(cell))
{
    cell *fresh = (cell *)malloc(bytes);

    EXPECT(fresh);
    *fresh = { list, 1 };
    return fresh;
}

static void raise_to(cell *list, int value)
{
    raise_all<<<1, 1>>>(list);
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    for (; list; list = list->next)
        EXPECT(list->value == value);
}

static void free_after_launch()
{
    cell *result = push(NULL), *input;

    OK(cudaMallocManaged(&input, sizeof *input));
    input->value = 42;
    dawdle<<<1, 1>>>();
    copy_value<<<1, 1>>>(result, input);
    OK(cudaFree(input));
    OK(cudaMallocManaged(&input, sizeof *input));
    input->value = 0;
    OK(cudaDeviceSynchronize());
    EXPECT(result->value == 42);
}

static void free_before_sync()
{
    cell *result = push(NULL), *input = push(NULL);

    input->value = 42;
    dawdle<<<1, 1>>>();
    copy_value<<<1, 1>>>(result, input);
    free(input);
    for (int i = 0; i < 1000; i++)
        *(volatile int *)&push(NULL)->value = 5;
    OK(cudaDeviceSynchronize());
    EXPECT(result->value == 42);
}

static void refill_for_array()
{
    const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<char>();
    char *row = (char *)malloc(256);
    cudaArray_t array;

    OK(cudaMallocArray(&array, &bytes, 256, 1));
    memset(row, 'a', 256);
    dawdle<<<1, 1>>>();
    OK(cudaMemcpy2DToArrayAsync(array, 0, 0, row, 256, 256, 1, cudaMemcpyHostToDevice));
    memset(row, 'b', 256);
    dawdle<<<1, 1>>>();
    OK(cudaMemcpy2DFromArrayAsync(row, 256, array, 0, 0, 256, 1, cudaMemcpyDeviceToHost));
    EXPECT(row[0] == 'a' && row[255] == 'a');
    OK(cudaFreeArray(array));
}

static void refill()
{
    char *buffer = (char *)malloc(MIB), *on_device, seen[2];
    cudaStream_t stream;

    OK(cudaStreamCreate(&stream));
    OK(cudaMalloc(&on_device, 2 * MIB));
    dawdle<<<1, 1, 0, stream>>>();
    for (int i = 0; i < 2; i++) {
        memset(buffer, 'a' + i, MIB);
        OK(cudaMemcpyAsync(on_device + i * MIB, buffer, MIB, cudaMemcpyHostToDevice, stream));
    }
    free(buffer);
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemcpy(seen, on_device + MIB - 1, 2, cudaMemcpyDeviceToHost));
    EXPECT(!memcmp(seen, "ab", 2));
    OK(cudaFree(on_device));
}

static void register_large()
{
    char *on_device;

    OK(cudaMalloc(&on_device, 80 * MIB));
    for (size_t bytes = 5 * MIB; bytes <= 80 * MIB; bytes *= 4) {
        cell *block = push(NULL, bytes), *mapped;
        char *last = (char *)block + bytes - 1;

        *last = 7;
        OK(cudaHostRegister(block, bytes, cudaHostRegisterMapped));
        OK(cudaHostGetDevicePointer(&mapped, block, 0));
        OK(cudaMemcpy(on_device, block, bytes, cudaMemcpyHostToDevice));
        *last = 0;
        OK(cudaMemcpyAsync(block, on_device, bytes, cudaMemcpyDeviceToHost));
        raise_to(mapped, 2);
        EXPECT(*last == 7);
        OK(cudaHostUnregister(block));
        raise_to(block, 3);
        free(block);
    }
    OK(cudaFree(on_device));
}

static void capture()
{
    cell *early = push(NULL, 40 * MIB), *list;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;

    raise_to(early, 2);
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    list = push(push(NULL, 40 * MIB));
    free(early);
    raise_all<<<1, 1, 0, stream>>>(list);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&replay, graph, 0));
    for (int i = 0; i < 2; i++)
        OK(cudaGraphLaunch(replay, stream));
    OK(cudaStreamSynchronize(stream));
    raise_to(list, 4);
}

static void CUDART_CB extend(void *data)
{
    cell *list = (cell *)data;

    free(list->next);
    list->next = push(push(NULL, 40 * MIB));
}

static void callback()
{
    cell *list = push(push(NULL, 40 * MIB));

    OK(cudaLaunchHostFunc(0, extend, list));
    OK(cudaDeviceSynchronize());
    raise_to(list, 2);
}

static void fork_and_exec()
{
    char *arguments[] = { strdup("sh"), strdup("-c"), strdup("exit 7"), NULL };
    cell *list = push(NULL);
    int status;

    raise_to(list, 2);

    pid_t child = fork();

    if (!child) {
        if (list->value == 2 && push(NULL, 40 * MIB))
            execvp(arguments[0], arguments);
        _exit(1);
    }

    /* The GPU must still see the page that the parent writes while the child lives. */
    list->value = 10;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    raise_to(list, 11);
}

static void reset()
{
    cell *list = push(push(NULL, 40 * MIB));

    raise_to(list, 2);
    OK(cudaDeviceReset());
    EXPECT(list->value == 2 && list->next->value == 2);
    raise_to(push(NULL, 40 * MIB), 2);
    raise_to(list, 3);
    OK(cudaDeviceReset());
    EXPECT(list->value == 3);
    free(list->next);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } habits[] = { { "free", free_after_launch },
                   { "unsynced", free_before_sync },
                   { "array", refill_for_array },
                   { "refill", refill },
                   { "register", register_large },
                   { "capture", capture },
                   { "callback", callback },
                   { "fork", fork_and_exec },
                   { "reset", reset } };
    int done = 0;

    need_gpu();
    for (const auto &habit : habits)
        if (argc < 2 || !strcmp(argv[1], habit.name)) {
            habit.run();
            printf("%s: right\n", habit.name);
            fflush(stdout);
            done++;
        }
    EXPECT(done);
}
