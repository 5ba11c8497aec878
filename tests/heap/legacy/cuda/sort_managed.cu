/* Builds lists with a cudaMallocManaged for each node, and sorts them by relinking in a kernel. */
#include "check.h"

enum {
    LISTS = 4096,
    LENGTH = 24
};

struct node {
    node *next;
    unsigned key;
};

__global__ void sort(node **heads)
{
    node **head = &heads[blockIdx.x * blockDim.x + threadIdx.x], *sorted = NULL;

    for (node *moving = *head, *next; moving; moving = next) {
        node **link = &sorted;

        next = moving->next;
        while (*link && (*link)->key < moving->key)
            link = &(*link)->next;
        moving->next = *link;
        *link = moving;
    }
    *head = sorted;
}

int main()
{
    static unsigned long long sums[LISTS];
    node **heads;

    need_gpu();
    srand(1);
    OK(cudaMallocManaged(&heads, LISTS * sizeof *heads));
    for (int i = 0; i < LISTS; i++) {
        heads[i] = NULL;
        for (int k = 0; k < LENGTH; k++) {
            node *fresh;

            OK(cudaMallocManaged(&fresh, sizeof *fresh));
            *fresh = { heads[i], (unsigned)rand() };
            heads[i] = fresh;
            sums[i] += fresh->key;
        }
    }
    sort<<<LISTS / 128, 128>>>(heads);
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < LISTS; i++) {
        int length = 0;

        for (node *at = heads[i], *next; at; at = next, length++) {
            next = at->next;
            EXPECT(!next || at->key <= next->key);
            sums[i] -= at->key;
            OK(cudaFree(at));
        }
        EXPECT(length == LENGTH && sums[i] == 0);
    }
    OK(cudaFree(heads));
    printf("sorted %d lists of %d\n", LISTS, LENGTH);
}
