#include "tests/heap/legacy/fake_cuda/relinked.h"

#include <stdio.h>

void disappoint(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    _Exit(1);
}

cudaError_t launch_by(launch_call *call, void (*run)(void *data), void *data, cudaStream_t stream)
{
    const dim3 one = { 1, 1, 1 };

    return call(&(struct kernel){ run }, one, one, (void *[]){ &data }, 0, stream);
}

cudaError_t launch(void (*run)(void *data), void *data, cudaStream_t stream)
{
    return launch_by(cudaLaunchKernel, run, data, stream);
}

struct node *build_list(size_t length)
{
    struct node *list = NULL;

    while (length--) {
        struct node *node = malloc(sizeof *node);

        EXPECT(node);
        *node = (struct node){ list, 1, 0 };
        list = node;
    }
    return list;
}

long sum_list(const struct node *list)
{
    long sum = 0;

    for (; list; list = list->next)
        sum += list->value;
    return sum;
}

void raise_all(void *list)
{
    for (struct node *node = list; node; node = node->next)
        node->value++;
}

void raise_first(void *list)
{
    ((struct node *)list)->value++;
}
