/* Workloads of raw pointers: a list's way into a pool and back, and the heap. */
#include "workloads.h"

#include "base/log.h"
#include "tests/fake_cuda/double.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NODES 40
#define ADDED 3

/* It has an item's size, and its value in the same place. */
struct node {
    uint32_t value, in_use;
    struct node *next;
    char padding[sizeof(struct item) - 16];
};

/* At the same address in every run, so that the links can be compared. */
static struct {
    struct node *head, nodes[NODES + ADDED];
} chain;

static void *take_node(size_t size)
{
    struct node *node = chain.nodes;

    expect(size == sizeof *node, "a node has the wrong size");
    if (fault_strikes(ALLOCATION, "the list's allocator"))
        return NULL;
    while (node->in_use)
        node++;
    node->in_use = true;
    return node;
}

static void release_node(void *node)
{
    memset(node, 0, sizeof(struct node));
}

static ump_status change_list(struct ump_import *import)
{
    struct ump_view view;
    const ump_status status = ump_host_view(import->pool, UMP_READ_WRITE, &view);

    if (status)
        return status;
    for (int i = 0; i < ADDED; i++) {
        const ump_ref ref = ump_alloc(import->pool);

        *UMP_AT(struct node, import->pool, ref) = (struct node){ .value = ref, .in_use = true };
        ump_list_append(import->pool, &import->list, ref);
    }
    return ump_free(import->pool, ump_list_pop(import->pool, &import->list));
}

void import_and_export(void)
{
    struct ump_pointer_list list = UMP_POINTER_LIST(struct node, next, &chain.head);

    memset(&chain, 0, sizeof chain);
    for (uint32_t i = 0; i < NODES; i++) {
        chain.nodes[i] = (struct node){ .value = i, .in_use = true, .next = chain.head };
        chain.head = &chain.nodes[i];
    }
    list.allocate = take_node;
    list.release = release_node;
    world.plain = &chain;
    world.plain_bytes = sizeof chain;
    STEP(ump_pointers_import(&list, NULL, &world.import));
    STEP_IN_PARTS(stir(world.import.pool, 1));
    STEP(change_list(&world.import));
    STEP_IN_PARTS(stir(world.import.pool, 2));
    STEP(ump_pointers_export(&world.import));
}

/* The heap fails as malloc does. What it gives, kernels can reach, or it has warned. */
static ump_status keep(size_t index, void *block)
{
    struct cudaPointerAttributes where;

    if (!block) {
        expect(errno == ENOMEM, "errno is %d", errno);
        return ump_fail_again(UMP_ERR_NOMEM, "the heap is out of memory");
    }
    world.blocks[index] = block;
    faults_pause(true);
    expect(!world.stream || cudaPointerGetAttributes(&where, block) ||
               where.type != cudaMemoryTypeUnregistered || warnings_heard(),
           "a kernel could not reach the block");
    faults_pause(false);
    return UMP_OK;
}

void heap_blocks(void)
{
    const size_t large = 300 << 10;
    const char *backend = getenv("UMPOOL_BACKEND");
    struct node *head = NULL;
    const struct ump_pointer_list list = UMP_POINTER_LIST(struct node, next, &head);
    size_t count;

    faults_pause(true);
    if (backend && strcmp(backend, "host"))
        cudaStreamCreate(&world.stream);
    faults_pause(false);
    STEP(keep(0, ump_calloc(1, sizeof *head)));
    STEP(keep(1, ump_aligned_alloc(4096, 4096)));
    memset(world.blocks[1], 7, 4096);
    STEP(keep(1, ump_realloc(world.blocks[1], large)));
    STEP(keep(1, ump_realloc(world.blocks[1], OWN_REGION)));
    result(world.blocks[1], 4096);
    head = world.blocks[0];
    STEP(ump_pointers_gather(&list, (void ***)&world.blocks[2], &count));
    expect(count == 1 && *(void **)world.blocks[2] == head, "the wrong nodes are gathered");
}
