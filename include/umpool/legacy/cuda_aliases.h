/*
 * Sends a file's CUDA runtime calls to libumpool-hooks. aliases.h includes it under nvcc; a C file
 * that calls cudart can be given it with -include. Setting an alias twice does no harm.
 */
#if !defined(__ASSEMBLER__) && !defined(__CUDA_ARCH__)

/* clang-format off */

/* Launches */
__asm__(".set __cudaLaunchKernel, ump_hook_nvcc_cudaLaunchKernel");
__asm__(".set __cudaLaunchKernel_ptsz, ump_hook_nvcc_cudaLaunchKernel_ptsz");
__asm__(".set cudaLaunchKernel, ump_hook_cudaLaunchKernel");
__asm__(".set cudaLaunchKernel_ptsz, ump_hook_cudaLaunchKernel_ptsz");
__asm__(".set cudaLaunchKernelExC, ump_hook_cudaLaunchKernelExC");
__asm__(".set cudaLaunchKernelExC_ptsz, ump_hook_cudaLaunchKernelExC_ptsz");
__asm__(".set cudaLaunchCooperativeKernel, ump_hook_cudaLaunchCooperativeKernel");
__asm__(".set cudaLaunchCooperativeKernel_ptsz, ump_hook_cudaLaunchCooperativeKernel_ptsz");
__asm__(".set cudaGraphLaunch, ump_hook_cudaGraphLaunch");
__asm__(".set cudaGraphLaunch_ptsz, ump_hook_cudaGraphLaunch_ptsz");

/* Synchronisations */
__asm__(".set cudaDeviceSynchronize, ump_hook_cudaDeviceSynchronize");
__asm__(".set cudaThreadSynchronize, ump_hook_cudaThreadSynchronize");
__asm__(".set cudaStreamSynchronize, ump_hook_cudaStreamSynchronize");
__asm__(".set cudaStreamSynchronize_ptsz, ump_hook_cudaStreamSynchronize_ptsz");
__asm__(".set cudaStreamQuery, ump_hook_cudaStreamQuery");
__asm__(".set cudaStreamQuery_ptsz, ump_hook_cudaStreamQuery_ptsz");
__asm__(".set cudaEventSynchronize, ump_hook_cudaEventSynchronize");
__asm__(".set cudaEventQuery, ump_hook_cudaEventQuery");

/* Copies */
__asm__(".set cudaMemcpy, ump_hook_cudaMemcpy");
__asm__(".set cudaMemcpy_ptds, ump_hook_cudaMemcpy_ptds");
__asm__(".set cudaMemcpy2D, ump_hook_cudaMemcpy2D");
__asm__(".set cudaMemcpy2D_ptds, ump_hook_cudaMemcpy2D_ptds");
__asm__(".set cudaMemcpy3D, ump_hook_cudaMemcpy3D");
__asm__(".set cudaMemcpy3D_ptds, ump_hook_cudaMemcpy3D_ptds");
__asm__(".set cudaMemcpyToSymbol, ump_hook_cudaMemcpyToSymbol");
__asm__(".set cudaMemcpyToSymbol_ptds, ump_hook_cudaMemcpyToSymbol_ptds");
__asm__(".set cudaMemcpyFromSymbol, ump_hook_cudaMemcpyFromSymbol");
__asm__(".set cudaMemcpyFromSymbol_ptds, ump_hook_cudaMemcpyFromSymbol_ptds");
__asm__(".set cudaMemcpyAsync, ump_hook_cudaMemcpyAsync");
__asm__(".set cudaMemcpyAsync_ptsz, ump_hook_cudaMemcpyAsync_ptsz");
__asm__(".set cudaMemcpy2DAsync, ump_hook_cudaMemcpy2DAsync");
__asm__(".set cudaMemcpy2DAsync_ptsz, ump_hook_cudaMemcpy2DAsync_ptsz");
__asm__(".set cudaMemcpy3DAsync, ump_hook_cudaMemcpy3DAsync");
__asm__(".set cudaMemcpy3DAsync_ptsz, ump_hook_cudaMemcpy3DAsync_ptsz");
__asm__(".set cudaMemcpyToSymbolAsync, ump_hook_cudaMemcpyToSymbolAsync");
__asm__(".set cudaMemcpyToSymbolAsync_ptsz, ump_hook_cudaMemcpyToSymbolAsync_ptsz");
__asm__(".set cudaMemcpyFromSymbolAsync, ump_hook_cudaMemcpyFromSymbolAsync");
__asm__(".set cudaMemcpyFromSymbolAsync_ptsz, ump_hook_cudaMemcpyFromSymbolAsync_ptsz");

/* Memory */
__asm__(".set cudaMallocManaged, ump_hook_cudaMallocManaged");
__asm__(".set cudaFree, ump_hook_cudaFree");
__asm__(".set cudaHostRegister, ump_hook_cudaHostRegister");
__asm__(".set cudaHostUnregister, ump_hook_cudaHostUnregister");
__asm__(".set cudaHostGetDevicePointer, ump_hook_cudaHostGetDevicePointer");
__asm__(".set cudaDeviceReset, ump_hook_cudaDeviceReset");
__asm__(".set cudaThreadExit, ump_hook_cudaThreadExit");

/* Hints */
__asm__(".set cudaMemPrefetchAsync, ump_hook_cudaMemPrefetchAsync");
__asm__(".set cudaMemPrefetchAsync_ptsz, ump_hook_cudaMemPrefetchAsync_ptsz");
__asm__(".set cudaMemPrefetchAsync_v2, ump_hook_cudaMemPrefetchAsync_v2");
__asm__(".set cudaMemPrefetchAsync_v2_ptsz, ump_hook_cudaMemPrefetchAsync_v2_ptsz");
__asm__(".set cudaMemAdvise, ump_hook_cudaMemAdvise");
__asm__(".set cudaMemAdvise_v2, ump_hook_cudaMemAdvise_v2");
__asm__(".set cudaStreamAttachMemAsync, ump_hook_cudaStreamAttachMemAsync");
__asm__(".set cudaStreamAttachMemAsync_ptsz, ump_hook_cudaStreamAttachMemAsync_ptsz");
__asm__(".set cudaMemPrefetchBatchAsync, ump_hook_cudaMemPrefetchBatchAsync");
__asm__(".set cudaMemPrefetchBatchAsync_ptsz, ump_hook_cudaMemPrefetchBatchAsync_ptsz");
__asm__(".set cudaMemDiscardBatchAsync, ump_hook_cudaMemDiscardBatchAsync");
__asm__(".set cudaMemDiscardBatchAsync_ptsz, ump_hook_cudaMemDiscardBatchAsync_ptsz");
__asm__(".set cudaMemDiscardAndPrefetchBatchAsync, ump_hook_cudaMemDiscardAndPrefetchBatchAsync");
__asm__(".set cudaMemDiscardAndPrefetchBatchAsync_ptsz, ump_hook_cudaMemDiscardAndPrefetchBatchAsync_ptsz");

/* Errors */
__asm__(".set cudaGetLastError, ump_hook_cudaGetLastError");
__asm__(".set cudaPeekAtLastError, ump_hook_cudaPeekAtLastError");

/* Callbacks and capture */
__asm__(".set cudaLaunchHostFunc, ump_hook_cudaLaunchHostFunc");
__asm__(".set cudaLaunchHostFunc_ptsz, ump_hook_cudaLaunchHostFunc_ptsz");
__asm__(".set cudaStreamAddCallback, ump_hook_cudaStreamAddCallback");
__asm__(".set cudaStreamAddCallback_ptsz, ump_hook_cudaStreamAddCallback_ptsz");
__asm__(".set cudaStreamBeginCapture, ump_hook_cudaStreamBeginCapture");
__asm__(".set cudaStreamBeginCapture_ptsz, ump_hook_cudaStreamBeginCapture_ptsz");
__asm__(".set cudaStreamBeginCaptureToGraph, ump_hook_cudaStreamBeginCaptureToGraph");
__asm__(".set cudaStreamBeginCaptureToGraph_ptsz, ump_hook_cudaStreamBeginCaptureToGraph_ptsz");
__asm__(".set cudaStreamEndCapture, ump_hook_cudaStreamEndCapture");
__asm__(".set cudaStreamEndCapture_ptsz, ump_hook_cudaStreamEndCapture_ptsz");

/* clang-format on */

#endif
