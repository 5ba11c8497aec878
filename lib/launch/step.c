#include "launch/step.h"

#include "launch/run.h"
#include "pool/hazards.h"
#include <string.h>

/* An index is less work than the word of 32 slots that the CPU's loop is sized for. */
#define INDICES_AT_A_TIME 4096

#define QUEUE(runner, call) \
    ((runner)->committed ? UMP_RETRY_ONCE((runner)->pool->device, call) : (call))

void ump_step_job(struct ump_runner *runner, const struct ump_kernel_ *kernel, struct ump_job_ *job)
{
    if (runner->error || job->first_word == job->end_word)
        return;
    if (runner->on_gpu)
        runner->error = QUEUE(runner, ump_run_on_gpu(runner->pool, kernel, job));
    else
        ump_run_on_cpu(kernel, job, kernel->form == UMP_FORM_STEP_ ? INDICES_AT_A_TIME : 1);
}

void ump_step(struct ump_runner *runner, const struct ump_kernel_ *step, size_t count,
              const void *args)
{
    struct ump_job_ job = { .size = sizeof job, .end_word = (uint32_t)count, .arguments = args };

    ump_step_job(runner, step, &job);
}

void ump_step_whole(struct ump_runner *runner, const struct ump_kernel_ *step, size_t count,
                    const void *args)
{
    const struct ump_job_ job = { .size = sizeof job,
                                  .end_word = (uint32_t)count,
                                  .arguments = args };

    if (runner->on_gpu)
        ump_step(runner, step, count, args);
    else if (count)
        step->cpu(&job);
}

void ump_step_zero(struct ump_runner *runner, void *to, size_t bytes)
{
    struct ump_device *device = runner->pool->device;

    if (runner->error || !bytes)
        return;
    if (runner->on_gpu)
        runner->error = QUEUE(runner, device->cuda->zero(to, bytes, device->main.stream));
    else
        memset(to, 0, bytes);
}

void ump_step_copy(struct ump_runner *runner, void *to, const void *from, size_t bytes)
{
    struct ump_device *device = runner->pool->device;

    if (runner->error || !bytes)
        return;
    if (runner->on_gpu)
        runner->error = QUEUE(runner, device->cuda->copy(to, from, bytes, device->main.stream));
    else
        memcpy(to, from, bytes);
}

bool ump_step_fetch(struct ump_runner *runner, void *to_host, const void *from, size_t bytes)
{
    ump_step_copy(runner, to_host, from, bytes);
    if (runner->on_gpu && !runner->error) {
        ump_hazards_note(runner->pool, UMP_READ);
        runner->error = ump_hazards_finish(runner->pool);
    }
    return !runner->error;
}

/* The caller's memory may be page-locked, and then it is read late, so this waits too. */
bool ump_step_send(struct ump_runner *runner, void *to, const void *from_host, size_t bytes)
{
    return ump_step_fetch(runner, to, from_host, bytes);
}
