/* Profiles, errors, injection, fork, and programs that never call dbl_reset. */
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int attribute(enum cudaDeviceAttr which, int device)
{
    int value = 99;

    OK(cudaDeviceGetAttribute(&value, which, device));
    return value;
}

CASE(each_profile_reports_its_row)
{
    const enum cudaDeviceAttr columns[] = { cudaDevAttrConcurrentManagedAccess,
                                            cudaDevAttrPageableMemoryAccess,
                                            cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                                            cudaDevAttrDirectManagedMemAccessFromHost,
                                            cudaDevAttrIntegrated,
                                            cudaDevAttrManagedMemory };
    const char *rows[DBL_PROFILE_COUNT] = { "100001", "110001", "111101",
                                            "000001", "000011", "110011" };
    char ordinary;

    for (int profile = 0; profile < DBL_PROFILE_COUNT; profile++) {
        use_profile(profile);
        for (int i = 0; i < 6; i++)
            assert_int_equal(attribute(columns[i], 0), rows[profile][i] - '0');
        if (rows[profile][1] == '1')
            OK(launch_fill(NULL, &ordinary, 1, 0));
        else
            INVALID(launch_fill(NULL, &ordinary, 1, 0), "ordinary host memory");
    }
}

CASE(two_devices_are_told_apart)
{
    struct cudaDeviceProp properties;
    char id[13];
    int value;

    OK(cudaGetDeviceCount(&value));
    assert_int_equal(value, 2);
    OK(cudaDeviceGetPCIBusId(id, sizeof id, 1));
    assert_string_equal(id, "0000:B3:00.0");
    OK(cudaGetDeviceProperties(&properties, 0));
    assert_int_equal(properties.pciBusID, 0x17);
    assert_int_equal(properties.totalGlobalMem, CARD);
#if CUDART_VERSION >= 12020
    assert_int_equal(attribute(cudaDevAttrHostNumaId, 1), 1);
#endif
    INVALID(cudaDeviceGetPCIBusId(id, 12, 1), "13 bytes");
    INVALID(cudaDeviceGetAttribute(&value, cudaDevAttrMaxTexture1DWidth, 0), "does not model");
    REFUSED(cudaSetDevice(2), cudaErrorInvalidDevice, "no device 2");
}

CASE(a_missing_driver_or_device_fails_every_call)
{
    for (int driver = 0; driver < 2; driver++) {
        struct dbl_config config = dbl_default_config();
        cudaError_t error = driver ? cudaErrorNoDevice : cudaErrorInsufficientDriver;
        int value = 99;

        config.devices = 0;
        config.count_error = driver ? cudaSuccess : error;
        dbl_reset(&config);
        assert_int_equal(cudaGetDeviceCount(&value), error);
        assert_int_equal(value, 99);
        assert_int_equal(cudaFree(NULL), error);
        assert_int_equal(cudaGetLastError(), error);
        assert_int_equal(cudaGetLastError(), error);
        OK(cudaDriverGetVersion(&value));
        assert_int_equal(value, driver ? CUDART_VERSION : 0);
    }
}

CASE(an_injected_error_fills_the_slot_once)
{
    dbl_fail_call(2, cudaErrorCudartUnloading);
    OK(cudaFree(NULL));
    OK(cudaPeekAtLastError());
    assert_int_equal(cudaFree(NULL), cudaErrorCudartUnloading);
    OK(cudaFree(NULL));
    assert_int_equal(cudaPeekAtLastError(), cudaErrorCudartUnloading);
    assert_string_equal(cudaGetErrorName(cudaGetLastError()), "cudaErrorCudartUnloading");
    OK(cudaGetLastError());
    COUNTED(calls, 3);
}

CASE(injections_can_name_a_function)
{
    void *memory;

    dbl_fail_named("cudaMalloc", 2, cudaErrorMemoryAllocation);
    dbl_fail_named("cudaFree", 0, cudaErrorCudartUnloading);
    for (int call = 1; call <= 3; call++) {
        assert_int_equal(cudaMalloc(&memory, 1), call == 2 ? cudaErrorMemoryAllocation : 0);
        assert_int_equal(cudaFree(memory), cudaErrorCudartUnloading);
    }
    dbl_fail_named("cudaFree", 0, cudaSuccess);
    OK(cudaFree(memory));

    dbl_fail_launch(1, cudaErrorLaunchFailure);
    assert_int_equal(launch_fill(NULL, NULL, 0, 0), cudaErrorLaunchFailure);
    OK(launch_fill(NULL, NULL, 0, 0));
    dbl_fail_call(1, cudaErrorAssert);
    assert_int_equal(cudaFree(NULL), cudaErrorAssert);
    assert_int_equal(cudaFree(NULL), cudaErrorAssert);
}

CASE(a_faulted_kernel_stops_all_later_work)
{
    char *pinned = new_pinned(1);

    dbl_fault_kernel(2);
    for (char value = 1; value <= 3; value++)
        OK(launch_fill(NULL, pinned, 1, value));
    assert_int_equal(cudaStreamSynchronize(NULL), cudaErrorIllegalAddress);
    assert_int_equal(*pinned, 1);
    assert_int_equal(cudaGetLastError(), cudaErrorIllegalAddress);
    assert_int_equal(cudaGetLastError(), cudaErrorIllegalAddress);
    assert_int_equal(dbl_pending(), 0);
}

CASE(a_device_reset_destroys_what_is_on_that_device)
{
    char *memory = new_device(1);
    cudaStream_t stream = new_stream(0);

    OK(cudaSetDevice(1));
    new_device(8);
    OK(cudaSetDevice(0));
    OK(cudaDeviceReset());
    assert_int_equal(dbl_leaks(), 1);
    COUNTED(device_bytes, 8);
    INVALID(cudaFree(memory), "freed memory");
    REFUSED(cudaStreamQuery(stream), cudaErrorInvalidResourceHandle, "not a live stream");
}

static int count_devices(void *unused)
{
    int count;

    (void)unused;
    return 10 * (int)cudaGetDeviceCount(&count) + (dbl_violations() > 0);
}

CASE(a_child_forked_after_first_use_has_no_cuda)
{
    assert_int_equal(in_child(count_devices, NULL), 0);
    char *pinned = new_pinned(1);
    assert_int_equal(in_child(count_devices, NULL), W_EXITCODE(31, 0));
    assert_int_equal(in_child(read_byte, pinned), SIGSEGV);
}

/* This program again, as one that knows nothing of the double. */
static int plain_program(const char *mode)
{
    struct cudaDeviceProp card;
    int count;

    if (cudaGetDeviceCount(&count) || cudaGetDeviceProperties(&card, 0))
        return 1;
    printf("%d x %s, %zu\n", count, card.name, card.totalGlobalMem);
    if (!strcmp(mode, "misuse"))
        cudaFree(&count);
    return 0;
}

struct run {
    char *mode, *environment[4];
    FILE *output;
};

static int exec_self(void *argument)
{
    struct run *run = argument;

    dup2(fileno(run->output), STDOUT_FILENO);
    dup2(fileno(run->output), STDERR_FILENO);
    return execve("/proc/self/exe", (char *[]){ "runtime", run->mode, NULL }, run->environment);
}

static void expect_run(struct run run, int status, const char *words)
{
    char text[2048] = "";

    run.output = tmpfile();
    assert_non_null(run.output);
    assert_int_equal(in_child(exec_self, &run), W_EXITCODE(status, 0));
    assert_true(pread(fileno(run.output), text, sizeof text - 1, 0) > 0);
    fclose(run.output);
    if (!strstr(text, words))
        fail_msg("no \"%s\" in: %s", words, text);
}

#define RUN(mode, ...) ((struct run){ mode, { __VA_ARGS__ }, NULL })

CASE(the_environment_configures_a_plain_program)
{
    expect_run(RUN("clean", "DBL_PROFILE="), 0, "1 x Test double (linux), 1073741824");
    expect_run(RUN("clean", "DBL_PROFILE=thor", "DBL_DEVICES=2", "DBL_DEVICE_BYTES=64M"), 0,
               "2 x Test double (thor), 67108864");
    expect_run(RUN("clean", "DBL_REPORT=1"), 0, "cudart double: calls 2\n");
    expect_run(RUN("misuse", NULL), 70, "violation: cudaFree:");
    expect_run(RUN("clean", "DBL_PROFILE=mac"), 2, "DBL_PROFILE must be");
    expect_run(RUN("clean", "DBL_DEVICES=3"), 2, "DBL_DEVICES must be");
    expect_run(RUN("clean", "DBL_DEVICE_BYTES=1Q"), 2, "DBL_DEVICE_BYTES must be");
}

CASE_FILE("runtime", ALWAYS(each_profile_reports_its_row), ALWAYS(two_devices_are_told_apart),
          ALWAYS(a_missing_driver_or_device_fails_every_call),
          ALWAYS(an_injected_error_fills_the_slot_once), ALWAYS(injections_can_name_a_function),
          ALWAYS(a_faulted_kernel_stops_all_later_work),
          ALWAYS(a_device_reset_destroys_what_is_on_that_device),
          ALWAYS(a_child_forked_after_first_use_has_no_cuda),
          ALWAYS(the_environment_configures_a_plain_program))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = set_up, .tear_down = tear_down };

    return argc > 1 ? plain_program(argv[1]) : run_suite(&suite, argc, argv);
}
