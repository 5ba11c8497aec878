/* Stream capture, what it forbids, and graphs. A graph is its ops in the order of capture. */
#include "internal.h"

cudaError_t dbl_stream_find(cudaStream_t handle, struct dbl_stream **stream)
{
    if (!handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
        struct dbl_stream **slot = handle == cudaStreamPerThread ? dbl_self.own : dbl.legacy;
        if (!slot[dbl_self.device])
            slot[dbl_self.device] = dbl_stream_new(DBL_DEFAULT_STREAM, true);
        *stream = slot[dbl_self.device];
        return cudaSuccess;
    }
    *stream = dbl_object_find(DBL_STREAM, handle);
    DBL_NEED(*stream, cudaErrorInvalidResourceHandle, "%p is not a live stream", (void *)handle);
    return cudaSuccess;
}

cudaError_t dbl_capture_break(struct dbl_graph *capture, cudaError_t error, const char *why)
{
    if (capture)
        capture->invalid = true;
    DBL_NEED(!capture, error, "%s", why);
    return cudaSuccess;
}

static struct dbl_graph *capture_on(int device, bool blocking_only)
{
    for (const struct dbl_stream *stream = dbl.streams; stream; stream = stream->next)
        if (stream->capture && stream->object.device == device &&
            (stream->blocking || !blocking_only))
            return stream->capture;
    return NULL;
}

cudaError_t dbl_stream_for_work(cudaStream_t handle, struct dbl_stream **stream)
{
    DBL_TRY(dbl_stream_find(handle, stream));
    if (dbl_is_legacy(*stream))
        return dbl_capture_break(capture_on(dbl_self.device, true), cudaErrorStreamCaptureImplicit,
                                 "the legacy stream was used while a blocking stream captures");
    if ((*stream)->capture && (*stream)->capture->invalid)
        return dbl_fail(cudaErrorStreamCaptureInvalidated);
    return cudaSuccess;
}

cudaError_t dbl_stream_uncaptured(cudaStream_t handle, struct dbl_stream **stream)
{
    DBL_TRY(dbl_stream_for_work(handle, stream));
    return dbl_capture_break((*stream)->capture, cudaErrorStreamCaptureUnsupported,
                             "the stream is being captured");
}

cudaError_t dbl_device_uncaptured(void)
{
    return dbl_capture_break(capture_on(dbl_self.device, false), cudaErrorStreamCaptureUnsupported,
                             "a stream of the device is being captured");
}

static bool forbids_unsafe_calls(const struct dbl_graph *capture)
{
    if (dbl_self.capture_mode == cudaStreamCaptureModeRelaxed)
        return false;
    if (capture->thread == &dbl_self)
        return capture->mode != cudaStreamCaptureModeRelaxed;
    return capture->mode == cudaStreamCaptureModeGlobal &&
           dbl_self.capture_mode == cudaStreamCaptureModeGlobal;
}

cudaError_t dbl_unsafe_call(void)
{
    for (const struct dbl_stream *stream = dbl.streams; stream; stream = stream->next)
        if (stream->capture && forbids_unsafe_calls(stream->capture))
            return dbl_capture_break(stream->capture, cudaErrorStreamCaptureUnsupported,
                                     "not allowed during a capture");
    return cudaSuccess;
}

static bool is_mode(enum cudaStreamCaptureMode mode)
{
    return (unsigned)mode <= cudaStreamCaptureModeRelaxed;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    DBL_CALL();
    DBL_VALID(mode && is_mode(*mode), "no such mode");

    enum cudaStreamCaptureMode old = dbl_self.capture_mode;
    dbl_self.capture_mode = *mode;
    *mode = old;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    DBL_CALL();
    struct dbl_stream *found;

    DBL_VALID(pCaptureStatus, "null result");
    DBL_TRY(dbl_stream_find(stream, &found));
    if (dbl_is_legacy(found) && capture_on(dbl_self.device, true))
        return dbl_fail(cudaErrorStreamCaptureImplicit); /* asking is no misuse */
    if (!found->capture)
        *pCaptureStatus = cudaStreamCaptureStatusNone;
    else if (found->capture->invalid)
        *pCaptureStatus = cudaStreamCaptureStatusInvalidated;
    else
        *pCaptureStatus = cudaStreamCaptureStatusActive;
    return cudaSuccess;
}

static void drop_graph(struct dbl_object *object)
{
    dbl_ops_clear(&((struct dbl_graph *)object)->ops);
}

static struct dbl_graph *new_graph(enum dbl_object_kind kind)
{
    struct dbl_graph *graph = dbl_object_new(kind, sizeof *graph);

    graph->object.drop = drop_graph;
    return graph;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    DBL_CALL();
    struct dbl_stream *origin;

    DBL_VALID(is_mode(mode), "no such mode");
    DBL_TRY(dbl_stream_find(stream, &origin));
    DBL_NEED(!dbl_is_legacy(origin), cudaErrorStreamCaptureUnsupported,
             "the legacy stream cannot be captured");
    DBL_NEED(!origin->capture, cudaErrorIllegalState, "the stream is being captured already");

    struct dbl_graph *capture = new_graph(DBL_GRAPH);
    capture->origin = origin;
    capture->thread = &dbl_self;
    capture->mode = mode;
    capture->members = 1;
    origin->capture = capture;
    origin->member = 0;
    origin->order = (struct dbl_order){ 0 };
    return cudaSuccess;
}

/* Returns whether the origin had waited for the work of every other stream. */
static bool disband(struct dbl_graph *capture)
{
    bool joined = true;

    for (struct dbl_stream *stream = dbl.streams; stream; stream = stream->next)
        if (stream->capture == capture) {
            int member = stream->member;
            joined &= capture->origin->order.seen[member] == stream->order.seen[member];
            stream->capture = NULL;
        }
    capture->origin = NULL;
    return joined;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    DBL_CALL();
    struct dbl_stream *origin;

    DBL_VALID(pGraph, "null result");
    DBL_TRY(dbl_stream_find(stream, &origin));

    struct dbl_graph *capture = origin->capture;
    DBL_NEED(capture, cudaErrorIllegalState, "the stream is not being captured");
    DBL_NEED(capture->origin == origin, cudaErrorStreamCaptureUnmatched,
             "the capture began in another stream");
    DBL_NEED(capture->thread == &dbl_self || capture->mode == cudaStreamCaptureModeRelaxed,
             cudaErrorStreamCaptureWrongThread, "the capture began in another thread");

    bool joined = disband(capture);
    if (joined && !capture->invalid) {
        *pGraph = capture->object.handle;
        return cudaSuccess;
    }
    *pGraph = NULL;
    dbl_object_kill(&capture->object);
    DBL_NEED(capture->invalid, cudaErrorStreamCaptureUnjoined, "a forked stream was not joined");
    return dbl_fail(cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags)
{
    DBL_CALL();
    const struct dbl_graph *source = dbl_object_find(DBL_GRAPH, graph);

    DBL_VALID(pGraphExec && !flags, "null result, or flags");
    DBL_VALID(source, "%p is not a live graph", (void *)graph);

    struct dbl_graph *exec = new_graph(DBL_GRAPH_EXEC);
    for (const struct dbl_op *op = source->ops.head; op; op = op->next)
        dbl_ops_append(&exec->ops, op);
    *pGraphExec = exec->object.handle;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    DBL_CALL();
    const struct dbl_graph *exec = dbl_object_find(DBL_GRAPH_EXEC, graphExec);
    struct dbl_stream *target;

    DBL_VALID(exec, "%p is not a live executable graph", (void *)graphExec);
    DBL_TRY(dbl_stream_uncaptured(stream, &target));
    for (const struct dbl_op *op = exec->ops.head; op; op = op->next) {
        const struct dbl_event *event = op->records ? op->records : op->awaits;
        DBL_VALID(!event || event->object.live, "the graph uses a destroyed event");
    }
    for (const struct dbl_op *op = exec->ops.head; op; op = op->next)
        dbl_submit(target, op);
    dbl_log_line("graph");
    return cudaSuccess;
}

static cudaError_t destroy(enum dbl_object_kind kind, void *handle)
{
    struct dbl_object *object = dbl_object_find(kind, handle);

    DBL_VALID(object, "%p is not a live graph of this kind", handle);
    dbl_object_kill(object);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    DBL_CALL();
    return destroy(DBL_GRAPH, graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    DBL_CALL();
    return destroy(DBL_GRAPH_EXEC, graphExec);
}
