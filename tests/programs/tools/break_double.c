/* FAIL_CALL=FUNCTION makes each call of it fail. FAULT_KERNEL=N faults each process's nth kernel.
 */
#include "tests/fake_cuda/double.h"

#include <stdlib.h>

__attribute__((constructor)) static void break_double(void)
{
    const char *function = getenv("FAIL_CALL"), *kernel = getenv("FAULT_KERNEL");

    if (function)
        dbl_fail_named(function, 0, cudaErrorInvalidValue);
    if (kernel)
        dbl_fault_kernel((unsigned)strtoul(kernel, NULL, 10));
}
