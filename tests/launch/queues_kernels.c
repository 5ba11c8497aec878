#include "tests/pointers/queue_ops.h"

#include <umpool/kernel.h>

UMP_EACH(run_scripts, struct script, script, int, unused)
{
    for (int i = 0; i < SCRIPT_OPS; i++)
        apply_op(UMP_VIEW(1), &script->heads, script->op[i]);
    script->digest = digest_of(UMP_VIEW(1), &script->heads);
}
