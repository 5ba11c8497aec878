#include "algo/predicate.h"

ump_status ump_predicate_adopt(struct ump_task *task, const struct ump_predicate *predicate)
{
    task->kernel = predicate->kernel_;
    task->arguments = &predicate->call_;
    if (!task->kernel)
        return ump_fail(UMP_ERR_INVALID,
                        "%s: the predicate is empty; call the function that UMP_PREDICATE defines",
                        task->algorithm->name);
    return UMP_OK;
}

void ump_predicate_flag(struct ump_task *task, const struct ump_predicate *predicate,
                        uint32_t *flags)
{
    struct ump_predicate own = *predicate;
    struct ump_job_ job = ump_task_job(task, task->arrays.length, &own.call_);

    own.call_.flags = flags;
    ump_task_launch(task, own.kernel_, &job);
}
