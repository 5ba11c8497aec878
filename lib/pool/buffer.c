#include "pool/buffer.h"

#include "pool/loss.h"
#include "pool/room.h"
#include "pool/travel.h"
#include <stdlib.h>
#include <string.h>

ump_status ump_buffer_create(const struct ump_pool *like, size_t bytes, struct ump_pool **created)
{
    size_t name_size = strlen(like->name) + 1;
    struct ump_pool *buffer = malloc(sizeof *buffer + name_size);

    if (buffer) {
        *buffer = (struct ump_pool){ .head.stride = 1,
                                     .runtime = like->runtime,
                                     .device = like->device,
                                     .is_buffer = true,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .stats.name = buffer->name };
        memcpy(buffer->name, like->name, name_size);
    }
    if (!buffer || ump_pool_add_region(buffer, &buffer->nodes, like->bitmap.backend, bytes)) {
        free(buffer);
        return ump_pool_fail(like, UMP_ERR_NOMEM, "out of memory for %s of working arrays",
                             ump_size_text(bytes).text);
    }
    buffer->bitmap.host_current = true;
    ump_runtime_add(buffer->runtime, buffer);
    *created = buffer;
    return UMP_OK;
}

static ump_status acquire_on_device(struct ump_pool *buffer, unsigned access, size_t bytes)
{
    struct ump_region *region = &buffer->nodes;
    int error = ump_room_hold(buffer, region, bytes, true);

    if (!error && access & UMP_READ)
        error = ump_travel_out(buffer, region, bytes);
    if (error == UMP_CUDA_NO_MEMORY)
        return UMP_ERR_NOMEM;
    if (error)
        return ump_loss_explain(buffer, error, "give its order to the GPU");
    buffer->last_launch = ++buffer->device->launches;
    region->extent = ump_max(bytes, access & UMP_READ ? region->extent : 0);
    region->device_current = true;
    region->host_current &= !(access & UMP_WRITE);
    return UMP_OK;
}

ump_status ump_buffer_acquire(struct ump_pool *buffer, enum ump_side side, unsigned access,
                              size_t bytes, char **address)
{
    struct ump_region *region = &buffer->nodes;
    ump_status status = ump_loss_check(buffer);

    if (status)
        return status;
    if (!(access & UMP_READ)) {
        region->host_current = true;
        region->device_current = false;
    }
    if (side == UMP_SIDE_DEVICE) {
        status = acquire_on_device(buffer, access, bytes);
        *address = region->card;
        return status;
    }
    *address = region->host;
    status = ump_acquire_to_look(buffer, access);
    if (!status && access & UMP_WRITE)
        region->device_current = false;
    return status;
}
