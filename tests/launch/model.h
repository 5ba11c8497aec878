/* A pool, and a plain array that has the same done to it. */
#pragma once

#include "shapes.h"
#include "tests/support/conformance.h"

struct shape {
    size_t size, align;
    ump_status (*stir)(struct ump_pool *pool, uint32_t salt);
};

extern const struct shape shapes[];
extern const size_t shape_count;

/* The shape that stir_each and look take. */
extern const struct shape usual_shape;

struct model {
    struct ump_pool *pool;
    const struct shape *shape;
    uint64_t seed;
    uint32_t *words; /* by ref */
    bool *live;
    ump_ref end; /* above every ref so far */
    uint32_t count, capacity;
};

/* An empty pool that will have at most `capacity` nodes at a time. */
struct model *model_open(const struct setting *setting, const struct shape *shape,
                         uint32_t capacity);

/* A pool of `count` nodes of the usual shape. */
struct model *model_filled(const struct setting *setting, uint32_t count, uint32_t capacity);

uint32_t *model_node(const struct model *model, ump_ref ref);

/* A live node, by chance. There must be one. */
ump_ref model_pick(struct model *model);

/* Allocates in bulk and fills through pointers. */
void model_grow(struct model *model, uint32_t count);

/* Allocates one node and fills it without asking for a pointer. */
ump_ref model_add_remotely(struct model *model);

void model_free(struct model *model, ump_ref ref);
void model_reset(struct model *model);

/* Frees nodes by chance until `count` are left. */
void model_thin(struct model *model, uint32_t count);

/* Frees every node above `ref`. */
void model_cut(struct model *model, ump_ref ref);

/* Gives a node new contents, through a pointer or with ump_node_write. */
void model_write(struct model *model, ump_ref ref);
void model_write_remotely(struct model *model, ump_ref ref);

/* Launch the map or the for-each. model_expect changes the array alone. */
void model_map(struct model *model);
void model_each(struct model *model);
void model_expect(struct model *model, uint32_t salt);

/* Compare one node, through a const pointer or with ump_node_read. */
void model_check_node(const struct model *model, ump_ref ref);
void model_check_remotely(const struct model *model, ump_ref ref);

/* Compares the sum of each node's last word. */
void model_check_sum(const struct model *model);

/* Compares the count, the bitmap and every live node, asking only to read. */
void model_check(const struct model *model);
