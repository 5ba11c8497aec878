/* Device, pinned and registered memory, and copies between them. */
#include "support.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

CASE(new_memory_is_junk_and_barely_aligned)
{
    char *memory[] = { new_device(MIB), new_pinned(MIB) }, last = 0;

    for (int i = 0; i < 2; i++) {
        assert_int_equal((uintptr_t)memory[i] % 512, 256);
        OK(cudaMemcpy(&last, memory[i] + MIB - 1, 1, cudaMemcpyDefault));
        assert_int_equal(peek(&last), DBL_JUNK);
        assert_int_equal(device_sum(memory[i], MIB), MIB * DBL_JUNK);
    }
}

CASE(each_card_has_its_own_room)
{
    void *untouched = &untouched, *first = new_device(CARD);

    assert_int_equal(cudaMalloc(&untouched, 1), cudaErrorMemoryAllocation);
    assert_int_equal(cudaHostAlloc(&untouched, SIZE_MAX, 0), cudaErrorMemoryAllocation);
    assert_ptr_equal(untouched, &untouched);
    OK(cudaSetDevice(1));
    new_device(MIB);
    OK(cudaFree(first));
    COUNTED(device_bytes, MIB);
    COUNTED(device_bytes_peak, CARD + MIB);
    dbl_clear_counters();
    COUNTED(device_bytes_peak, MIB);
    assert_int_equal(dbl_leaks(), 1);
}

CASE(bad_allocations_and_frees_are_refused)
{
    char *device = new_device(PAGE), *pinned = new_pinned(PAGE), local;
    void *result;

    INVALID(cudaMalloc(&result, 0), "size 0");
    INVALID(cudaHostAlloc(&result, 1, 64), "flags");
    INVALID(cudaFree(device + 256), "not the start");
    INVALID(cudaFree(&local), "ordinary host memory");
    INVALID(cudaFree(pinned), "pinned memory");
    INVALID(cudaFreeHost(device), "device memory");
    OK(cudaFree(NULL));
    OK(cudaFree(device));
    INVALID(cudaFree(device), "freed memory");
}

CASE(memory_in_use_may_not_be_released)
{
    char *device = new_device(PAGE), *host = new_mapping(PAGE);

    OK(launch_fill(NULL, device, 1, 0));
    OK(cudaFree(new_device(1)));
    assert_int_equal(dbl_pending(), 1); /* a free is no fence */
    OK(cudaFree(device));
    VIOLATED("in use by queued work (kernel fill)");

    OK(cudaHostRegister(host, PAGE, 0));
    OK(cudaMemcpyAsync(new_device(1), host, 1, cudaMemcpyHostToDevice, NULL));
    OK(cudaHostUnregister(host));
    VIOLATED("in use by queued work (a copy)");
}

CASE(the_host_may_not_touch_device_or_freed_memory)
{
    char *device = new_device(PAGE), *pinned = new_pinned(PAGE);

    device_sum(device, PAGE);
    peek(device);
    VIOLATED("the host read device memory");
    *(volatile char *)device = 0;
    VIOLATED("the host wrote device memory");
    OK(cudaFreeHost(pinned));
    peek(pinned);
    VIOLATED("the host read freed memory");
}

static void exit_42(int number)
{
    (void)number;
    _Exit(42);
}

static int read_byte_with_handler(void *address)
{
    signal(SIGSEGV, exit_42);
    dbl_arm();
    return peek(address);
}

CASE(other_faults_go_to_the_previous_handler)
{
    char *closed = new_mapping(PAGE);

    assert_int_equal(mprotect(closed, PAGE, PROT_NONE), 0);
    assert_int_equal(in_child(read_byte, closed), SIGSEGV);
    assert_int_equal(in_child(read_byte_with_handler, closed), W_EXITCODE(42, 0));
}

CASE(a_handler_saved_and_restored_with_signal_still_works)
{
    char *device = new_device(PAGE);

    signal(SIGSEGV, signal(SIGSEGV, SIG_DFL));
    peek(device);
    VIOLATED("the host read device memory");
}

CASE(a_kernel_may_declare_only_what_it_can_reach)
{
    char *device = new_device(PAGE), *freed = new_device(PAGE);

    OK(cudaFree(freed));
    INVALID(launch_fill(NULL, device, PAGE + 1, 0), "outside device memory");
    INVALID(launch_fill(NULL, freed, 1, 0), "in freed memory");
    OK(launch_fill(NULL, NULL, 0, 0));
    OK(cudaSetDevice(1));
    INVALID(launch_fill(NULL, device, 1, 0), "in device memory");
}

CASE(a_stray_kernel_faults_for_good)
{
    for (int stray = 0; stray < 3; stray++) {
        use_profile(DBL_LINUX_X86);
        char *device = new_device(PAGE);
        char *targets[] = { device, device + 2 * PAGE - 256, (char *)16 };
        OK(cudaSetDevice(stray == 0));
        OK(launch_undeclared_fill(NULL, targets[stray], 1, 0));
        REFUSED(cudaDeviceSynchronize(), cudaErrorIllegalAddress, "kernel fill wrote");
        assert_int_equal(cudaFree(device), cudaErrorIllegalAddress);
    }
}

CASE(bad_registrations_are_refused)
{
    char *host = new_mapping(4 * PAGE);
    void *device;

    INVALID(cudaHostRegister(host, 0, 0), "empty");
    INVALID(cudaHostRegister(new_pinned(PAGE), PAGE, 0), "pinned memory");
    INVALID(cudaHostGetDevicePointer(&device, host, 0), "ordinary");
    assert_int_equal(mprotect(host + 3 * PAGE, PAGE, PROT_NONE), 0);
    INVALID(cudaHostRegister(host, 4 * PAGE, 0), "not all writable");

    OK(cudaHostRegister(host, PAGE + 8, 0));
    COUNTED(registered_bytes, PAGE + 8);
    REFUSED(cudaHostRegister(host, PAGE, 0), cudaErrorHostMemoryAlreadyRegistered, "shares");
    REFUSED(cudaHostRegister(host + PAGE + 8, 8, 0), cudaErrorHostMemoryAlreadyRegistered,
            "shares");
    INVALID(cudaHostUnregister(host + PAGE), "not the start");
    REFUSED(cudaHostUnregister(host + 2 * PAGE), cudaErrorHostMemoryNotRegistered, "ordinary");
    munmap(host, PAGE);
    OK(cudaHostUnregister(host));
    VIOLATED("unmapped while it was registered");
    COUNTED(registered_bytes, 0);
}

CASE(a_kernel_may_span_registrations_and_a_copy_may_not)
{
    char *host = new_mapping(4 * PAGE), *device = new_device(4 * PAGE);

    OK(cudaHostRegister(host + PAGE, PAGE, 0));
    OK(cudaHostRegister(host + 2 * PAGE, PAGE, 0));
    OK(launch_fill(NULL, host + PAGE, 2 * PAGE, 1));
    assert_int_equal(device_sum(host + PAGE, 2 * PAGE), 2 * PAGE);
    INVALID(launch_fill(NULL, host + PAGE, 3 * PAGE, 1), "ordinary host memory");
    INVALID(cudaMemcpy(device, host + PAGE, 2 * PAGE, cudaMemcpyDefault), "leaves its range");
    INVALID(cudaMemcpy(device, host, 2 * PAGE, cudaMemcpyDefault), "runs into registered");
}

static char *register_with_alias(char *host, size_t bytes)
{
    struct dbl_config config = test_config();
    void *alias = NULL;

    config.can_use_host_pointer = false;
    dbl_reset(&config);
    OK(cudaHostRegister(host, bytes, 0));
    OK(cudaHostGetDevicePointer(&alias, host, 0));
    return alias;
}

CASE(a_registration_can_have_another_device_address)
{
    char *host = new_mapping(4 * PAGE) + 40, *alias = register_with_alias(host, 3 * PAGE);
    struct cudaPointerAttributes attributes;

    assert_ptr_not_equal(alias, host);
    INVALID(launch_fill(NULL, host, 1, 0), "in registered memory");
    OK(launch_fill(NULL, alias + PAGE, 2 * PAGE, 2));
    host[0] = 5;
    assert_int_equal(device_sum(alias, 3 * PAGE), 4 * PAGE + 5);
    assert_int_equal(host_sum(host, 3 * PAGE + 1), 4 * PAGE + 5);
    host[0] = 6;
    assert_int_equal(device_sum(alias, 1), 6);
    peek(alias);
    VIOLATED("the host read the device address");

    OK(cudaPointerGetAttributes(&attributes, host + 1));
    assert_ptr_equal(attributes.devicePointer, alias + 1);
    OK(cudaHostUnregister(host));
    assert_int_equal(dbl_leaks(), 0);
}

CASE(the_device_ignores_mprotect_on_registered_memory)
{
    if (UNDER_TSAN)
        skip(); /* this fault does not reach the double there */
    for (int aliased = 0; aliased < 2; aliased++) {
        char *host = new_mapping(PAGE), *mapped = host;
        if (aliased)
            mapped = register_with_alias(host, PAGE);
        else
            OK(cudaHostRegister(host, PAGE, 0));
        char *device = new_device(PAGE);

        assert_int_equal(mprotect(host, PAGE, PROT_NONE), 0);
        OK(launch_fill(NULL, mapped, PAGE, 3));
        OK(cudaMemcpy(device, host, PAGE, cudaMemcpyHostToDevice));
        assert_int_equal(device_sum(device, PAGE), 3 * PAGE);
        assert_int_equal(in_child(read_byte, host), SIGSEGV);
    }
}

CASE(pointers_are_classified)
{
    char local;
    const void *pointers[] = { &local, new_pinned(1), new_device(1) };
    const int types[] = { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };
    struct cudaPointerAttributes attributes;

    for (int i = 0; i < 3; i++) {
        OK(cudaPointerGetAttributes(&attributes, pointers[i]));
        assert_int_equal(attributes.type, types[i]);
    }
}

CASE(bad_copies_are_refused)
{
    char *device = new_device(PAGE), *pinned = new_pinned(2 * PAGE);

    INVALID(cudaMemcpy(device, pinned, PAGE + 1, cudaMemcpyDefault), "leaves its range");
    INVALID(cudaMemcpy(device, device + 4, 8, cudaMemcpyDefault), "overlap");
    INVALID(cudaMemcpy(device, pinned, 8, cudaMemcpyDeviceToHost), "direction");
    INVALID(cudaMemcpy(pinned, device, 8, cudaMemcpyHostToHost), "direction");
    REFUSED(cudaMemcpy(pinned, device, 8, 9), cudaErrorInvalidMemcpyDirection, "kind");
    INVALID(cudaMemset(device + 1, 0, PAGE), "leaves its range");
    INVALID(cudaMemset(new_mapping(PAGE), 0, 1), "ordinary");
    assert_string_equal(dbl_log(), "");
}

CASE(pinned_bytes_are_read_and_written_late)
{
    char *device = new_device(1), *pinned = new_pinned(2);

    pinned[0] = pinned[1] = 1;
    OK(cudaMemcpyAsync(device, pinned, 1, cudaMemcpyHostToDevice, NULL));
    OK(cudaMemcpyAsync(pinned + 1, device, 1, cudaMemcpyDeviceToHost, NULL));
    pinned[0] = 2;
    assert_int_equal(pinned[1], 1);
    OK(cudaStreamSynchronize(NULL));
    assert_int_equal(pinned[1], 2);
    COUNTED(bytes_to_device, 1);
    COUNTED(bytes_to_host, 1);
    assert_string_equal(dbl_log(), "copy to-device 1\ncopy to-host 1\n");
}

CASE(pageable_bytes_are_staged_in_stream_order)
{
    char *device = new_device(2), byte = 1, relay = 0;

    OK(cudaMemcpyAsync(device, &byte, 1, cudaMemcpyHostToDevice, NULL));
    byte = 2;
    OK(cudaMemcpyAsync(&relay, device, 1, cudaMemcpyDeviceToHost, NULL));
    assert_int_equal(relay, 0);
    OK(cudaMemcpyAsync(device + 1, &relay, 1, cudaMemcpyHostToDevice, NULL));
    assert_int_equal(device_sum(device, 2), 2);
}

CASE(blocking_calls_wait_only_where_promised)
{
    char *device = new_device(2), byte = 7;

    OK(cudaMemcpy(device, &byte, 1, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(device + 1, device, 1, cudaMemcpyDeviceToDevice));
    OK(cudaMemset(device, 1, 1));
    assert_int_equal(dbl_pending(), 3);
    OK(cudaMemcpy(&byte, device, 1, cudaMemcpyDeviceToHost));
    assert_int_equal(byte, 1);
    assert_int_equal(device_sum(device, 2), 8);
    OK(cudaMemcpyAsync(new_pinned(1), &byte, 1, cudaMemcpyHostToHost, NULL));
    assert_int_equal(dbl_pending(), 0);
}

#if CUDART_VERSION >= 13000
CASE(a_batch_of_copies_is_checked_whole)
{
    char *device = new_device(2), *pinned = memset(new_pinned(2), 1, 2);
    void *to[] = { device, device };
    const void *from[] = { pinned, pinned + 1 };
    size_t sizes[] = { 1, 1 }, zero = 0, one = 1;
    struct cudaMemcpyAttributes none = { 0 }, ordered = { 0 };
    cudaStream_t stream = new_stream(0);

    ordered.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    INVALID(cudaMemcpyBatchAsync(to, from, sizes, 2, &ordered, &zero, 1, stream), "depend");
    to[1] = device + 1;
    INVALID(cudaMemcpyBatchAsync(to, from, sizes, 2, &ordered, &zero, 1, NULL), "legacy");
    INVALID(cudaMemcpyBatchAsync(to, from, sizes, 2, &ordered, &one, 1, stream), "start at 0");
    INVALID(cudaMemcpyBatchAsync(to, from, sizes, 2, &none, &zero, 1, stream), "srcAccessOrder");
    assert_int_equal(dbl_pending(), 0);
    OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &ordered, &zero, 1, stream));
    assert_int_equal(device_sum(device, 2), 2);
}
#endif

#if CUDART_VERSION >= 13000
#define CUDA_13_CASES ALWAYS(a_batch_of_copies_is_checked_whole),
#else
#define CUDA_13_CASES
#endif

CASE_FILE("memory", ALWAYS(new_memory_is_junk_and_barely_aligned),
          ALWAYS(each_card_has_its_own_room), ALWAYS(bad_allocations_and_frees_are_refused),
          ALWAYS(memory_in_use_may_not_be_released),
          ALWAYS(the_host_may_not_touch_device_or_freed_memory),
          ALWAYS(other_faults_go_to_the_previous_handler),
          ALWAYS(a_handler_saved_and_restored_with_signal_still_works),
          ALWAYS(a_kernel_may_declare_only_what_it_can_reach),
          ALWAYS(a_stray_kernel_faults_for_good), ALWAYS(bad_registrations_are_refused),
          ALWAYS(a_kernel_may_span_registrations_and_a_copy_may_not),
          ALWAYS(a_registration_can_have_another_device_address),
          ALWAYS(the_device_ignores_mprotect_on_registered_memory), ALWAYS(pointers_are_classified),
          ALWAYS(bad_copies_are_refused), ALWAYS(pinned_bytes_are_read_and_written_late),
          ALWAYS(pageable_bytes_are_staged_in_stream_order),
          ALWAYS(blocking_calls_wait_only_where_promised), CUDA_13_CASES)

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = set_up, .tear_down = tear_down };

    return run_suite(&suite, argc, argv);
}
