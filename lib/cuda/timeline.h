/* Times work on the GPU's own clock, for the trace. With no trace, all of it does nothing. */
#pragma once

#include "cuda/device.h"

void ump_timeline_start(struct ump_device *device);
void ump_timeline_stop(struct ump_device *device);

/* Brackets what is queued on `stream` in between. The span's strings are copied. */
ump_cuda_event ump_timeline_open(struct ump_device *device, ump_stream stream);
void ump_timeline_close(struct ump_device *device, ump_stream stream, ump_cuda_event opened,
                        const struct ump_span *span);

/* Writes the spans that have finished. */
void ump_timeline_collect(struct ump_device *device);
