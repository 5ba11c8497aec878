/* Builds a list with plain malloc, an array in each node, and has kernels follow the pointers. */
#include "check.h"

enum {
    NODES = 50000,
    WIDTH = 32,
    STEPS = 3
};

struct zone {
    zone *next;
    int *cells;
};

__global__ void step(zone *list)
{
    for (int i = 0; list; list = list->next, i++)
        list->cells[threadIdx.x] += i;
}

int main()
{
    zone *list = NULL, **end = &list;
    int count = 0;

    /* The list is older than the program's first CUDA call. */
    for (int i = 0; i < NODES; i++, end = &(*end)->next) {
        EXPECT((*end = (zone *)malloc(sizeof **end)));
        **end = { NULL, (int *)calloc(WIDTH, sizeof(int)) };
        EXPECT((*end)->cells);
    }
    need_gpu();
    for (int turn = 0; turn < STEPS; turn++) {
        step<<<1, WIDTH>>>(list);
        OK(cudaGetLastError());
        OK(cudaDeviceSynchronize());
        for (zone *at = list; at; at = at->next)
            at->cells[0]++;
    }
    for (zone *next; list; list = next, count++) {
        for (int k = 0; k < WIDTH; k++)
            EXPECT(list->cells[k] == STEPS * (count + (k == 0)));
        next = list->next;
        free(list->cells);
        free(list);
    }
    EXPECT(count == NODES);
    printf("walked %d nodes %d times\n", NODES, STEPS);
}
