/* The table of streams, events, graphs and physical allocations. */
#include "internal.h"

static struct dbl_object **objects;
static size_t count, capacity;
static uintptr_t first_handle = 0x1000; /* clear of the default streams' handles */

void *dbl_object_new(enum dbl_object_kind kind, size_t bytes)
{
    struct dbl_object *object = dbl_new(bytes);

    if (count == capacity) {
        capacity = 2 * capacity + 64;
        objects = dbl_resize(objects, capacity * sizeof(struct dbl_object *));
    }
    *object = (struct dbl_object){ .kind = kind,
                                   .handle = (void *)(first_handle + count),
                                   .device = dbl_self.device,
                                   .live = true };
    objects[count++] = object;
    return object;
}

void *dbl_object_find(enum dbl_object_kind kind, const void *handle)
{
    uintptr_t index = (uintptr_t)handle - first_handle;

    if (index >= count || objects[index]->kind != kind || !objects[index]->live)
        return NULL;
    return objects[index];
}

void dbl_object_kill(struct dbl_object *object)
{
    if (object->live && object->drop)
        object->drop(object);
    object->live = false;
}

void dbl_objects_kill(int device)
{
    for (size_t i = 0; i < count; i++)
        if (objects[i]->device == device && objects[i]->kind != DBL_DEFAULT_STREAM)
            dbl_object_kill(objects[i]);
}

size_t dbl_objects_live(void)
{
    size_t live = 0;

    for (size_t i = 0; i < count; i++)
        live += objects[i]->live && objects[i]->kind != DBL_DEFAULT_STREAM;
    return live;
}

void dbl_objects_reset(void)
{
    for (size_t i = 0; i < count; i++) {
        dbl_object_kill(objects[i]);
        dbl_delete(objects[i]);
    }
    first_handle += count;
    count = 0;
}
