/* These programs know nothing of umpool. Each checks its own result, and exits 77 with no GPU. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) expect_success(call, #call, __LINE__)

static void expect(bool holds, const char *what, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: expected %s\n", line, what);
    exit(1);
}

static void expect_success(cudaError_t error, const char *call, int line)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "line %d: %s: %s\n", line, call, cudaGetErrorString(error));
    exit(1);
}

static void need_gpu()
{
    int count = 0;

    if (cudaGetDeviceCount(&count) != cudaSuccess || !count)
        exit(77);
}
