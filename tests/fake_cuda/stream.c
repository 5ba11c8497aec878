/* Streams, events and host functions. */
#include "internal.h"

static cudaError_t create_stream(cudaStream_t *result, unsigned flags)
{
    DBL_VALID(result && flags <= cudaStreamNonBlocking, "null result, or bad flags");
    *result = dbl_stream_new(DBL_STREAM, flags != cudaStreamNonBlocking)->object.handle;
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    DBL_CALL();
    return create_stream(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    DBL_CALL();
    return create_stream(pStream, flags);
}

static void detach_all(const struct dbl_op *op)
{
    for (struct dbl_region *region = dbl.regions; region; region = region->next)
        if (region->attached.stream == op->stream)
            region->attached = (struct dbl_attachment){ region->flags, NULL };
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    DBL_CALL();
    struct dbl_stream *found = dbl_object_find(DBL_STREAM, stream);
    struct dbl_op detach = { .run = detach_all, .stream = found };

    DBL_NEED(found, cudaErrorInvalidResourceHandle, "%p is not a live stream", (void *)stream);
    DBL_TRY(dbl_stream_uncaptured(stream, &found));
    if (found->ops.head)
        dbl_submit(found, &detach);
    else
        detach_all(&detach);
    dbl_object_kill(&found->object);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    DBL_CALL();
    struct dbl_stream *found;

    DBL_TRY(dbl_stream_uncaptured(stream, &found));
    DBL_TRY(dbl_unsafe_call());
    return dbl_run_stream(found);
}

/* Unfinished work is not ready at the first poll, and is run by the second. */
static cudaError_t poll(struct dbl_stream *stream, uint64_t tick)
{
    if (dbl_reached(stream, tick))
        return cudaSuccess;
    stream->polled = !stream->polled;
    return stream->polled ? cudaErrorNotReady : dbl_run_until(stream, tick);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    DBL_CALL();
    struct dbl_stream *found;

    DBL_TRY(dbl_stream_uncaptured(stream, &found));
    DBL_TRY(dbl_unsafe_call());
    /* The legacy stream answers for the blocking ones, as anything queued in it would. */
    for (const struct dbl_stream *other = dbl.streams; other; other = other->next)
        if (dbl_is_legacy(found) && other->blocking && other->ops.head &&
            other->object.device == found->object.device) {
            dbl_submit(found, &(struct dbl_op){ 0 });
            break;
        }
    return poll(found, UINT64_MAX);
}

static cudaError_t create_event(cudaEvent_t *result, unsigned flags)
{
    DBL_VALID(result && !(flags & ~(unsigned)(cudaEventBlockingSync | cudaEventDisableTiming)),
              "null result, or bad flags");

    struct dbl_event *event = dbl_object_new(DBL_EVENT, sizeof *event);
    event->flags = flags;
    *result = event->object.handle;
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    DBL_CALL();
    return create_event(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    DBL_CALL();
    return create_event(event, flags);
}

static cudaError_t find_event(cudaEvent_t handle, struct dbl_event **event)
{
    *event = dbl_object_find(DBL_EVENT, handle);
    DBL_NEED(*event, cudaErrorInvalidResourceHandle, "%p is not a live event", (void *)handle);
    return cudaSuccess;
}

/* An event recorded in a capture stands for no real work, then or later. */
static cudaError_t find_real_event(cudaEvent_t handle, struct dbl_event **event)
{
    DBL_TRY(find_event(handle, event));
    return dbl_capture_break((*event)->capture, cudaErrorCapturedEvent,
                             "the event was last recorded in a capture");
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    DBL_CALL();
    struct dbl_event *found;

    DBL_TRY(find_event(event, &found));
    dbl_object_kill(&found->object);
    return cudaSuccess;
}

static cudaError_t record(cudaEvent_t event_handle, cudaStream_t stream_handle, unsigned flags)
{
    struct dbl_event *event;
    struct dbl_stream *stream;

    DBL_TRY(find_event(event_handle, &event));
    DBL_TRY(dbl_stream_for_work(stream_handle, &stream));
    DBL_VALID(!flags || (flags == cudaEventRecordExternal && stream->capture), "bad flags");
    DBL_NEED(event->object.device == stream->object.device, cudaErrorInvalidResourceHandle,
             "the event and the stream belong to different devices");
    if (stream->capture && !flags) {
        event->capture = stream->capture;
        event->order = stream->order;
    } else {
        dbl_submit(stream, &(struct dbl_op){ .records = event });
    }
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    DBL_CALL();
    return record(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned int flags)
{
    DBL_CALL();
    return record(event, stream, flags);
}

static cudaError_t join_capture(struct dbl_stream *stream, const struct dbl_event *event)
{
    struct dbl_graph *capture = event->capture;

    DBL_VALID(capture->origin, "the event was last recorded in a capture that has ended");
    if (dbl_is_legacy(stream))
        return dbl_capture_break(capture, cudaErrorStreamCaptureImplicit,
                                 "the legacy stream cannot join a capture");
    if (!stream->capture) {
        DBL_NEED(capture->members < DBL_CAPTURE_STREAMS, cudaErrorNotSupported,
                 "the double allows %d streams in a capture", DBL_CAPTURE_STREAMS);
        stream->capture = capture;
        stream->member = capture->members++;
        stream->order = event->order;
    }
    if (stream->capture != capture)
        return dbl_capture_break(stream->capture, cudaErrorStreamCaptureMerge,
                                 "the event belongs to another capture");
    for (int i = 0; i < capture->members; i++)
        if (event->order.seen[i] > stream->order.seen[i])
            stream->order.seen[i] = event->order.seen[i];
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    DBL_CALL();
    struct dbl_event *awaited;
    struct dbl_stream *waiter;

    DBL_TRY(find_event(event, &awaited));
    DBL_TRY(dbl_stream_for_work(stream, &waiter));
    DBL_VALID(!flags || (flags == cudaEventWaitExternal && waiter->capture), "bad flags");
    if (!flags) {
        if (awaited->capture)
            return join_capture(waiter, awaited);
        if (!awaited->stream)
            return cudaSuccess;
        DBL_TRY(dbl_capture_break(waiter->capture, cudaErrorStreamCaptureIsolation,
                                  "a captured stream waited for an event from outside"));
    }
    dbl_submit(waiter, &(struct dbl_op){ .awaits = awaited });
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    DBL_CALL();
    struct dbl_event *found;

    DBL_TRY(find_real_event(event, &found));
    DBL_TRY(dbl_unsafe_call());
    return dbl_run_until(found->stream, found->tick);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    DBL_CALL();
    struct dbl_event *found;

    DBL_TRY(find_real_event(event, &found));
    DBL_TRY(dbl_unsafe_call());
    return poll(found->stream, found->tick);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    DBL_CALL();
    struct dbl_event *from, *to;

    DBL_VALID(ms, "null result");
    DBL_TRY(find_real_event(start, &from));
    DBL_TRY(find_real_event(end, &to));
    DBL_NEED(from->stream && to->stream && !((from->flags | to->flags) & cudaEventDisableTiming) &&
                 from->object.device == to->object.device,
             cudaErrorInvalidResourceHandle, "needs two recorded, timed events of one device");
    if (!dbl_reached(from->stream, from->tick) || !dbl_reached(to->stream, to->tick))
        return cudaErrorNotReady;
    *ms = (float)(int64_t)(to->time_ns - from->time_ns) / 1e6F;
    return cudaSuccess;
}

struct callback {
    cudaHostFn_t function;
    void *data;
};

static void run_callback(const struct dbl_op *op)
{
    const struct callback *callback = op->payload;

    dbl_show_host_view();
    dbl_self.mode = DBL_CALLBACK;
    callback->function(callback->data);
    dbl_self.mode = DBL_HOST;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    DBL_CALL();
    struct callback callback = { fn, userData };
    struct dbl_stream *target;

    DBL_VALID(fn, "null function");
    DBL_TRY(dbl_stream_for_work(stream, &target));
    dbl_submit(target, &(struct dbl_op){ .run = run_callback,
                                         .name = "a callback",
                                         .payload = &callback,
                                         .payload_bytes = sizeof callback });
    return cudaSuccess;
}
