/* Part of aliases.h. Sends a file's CUDA runtime calls to libumpool-hooks. */
#pragma once

#if !defined(__ASSEMBLER__) && !defined(__CUDA_ARCH__)

#ifdef __CUDACC__
/*
 * nvcc has read CUDA's headers by now, so the assembler does the renaming. A name that is defined
 * already is one of their inline functions, which goes on to call another name of this list.
 */
#define UMP_RENAME_(name, hook) __asm__(".ifndef " name "\n.set " name ", " hook "\n.endif");
#define UMP_HOOK_AS_(name, hook) UMP_RENAME_(#name, #hook)
#define UMP_HOOK_(name) UMP_RENAME_(#name, "ump_hook_" #name)
#else
/* Unlike an alias, this leaves no trace in a file that makes no such call, and needs no cudart. */
#define UMP_RENAME_(words) _Pragma(#words)
#define UMP_HOOK_AS_(name, hook) UMP_RENAME_(redefine_extname name hook)
#define UMP_HOOK_(name) UMP_RENAME_(redefine_extname name ump_hook_##name)
#endif

/* clang-format off */

/* Launches */
UMP_HOOK_AS_(__cudaLaunchKernel, ump_hook_nvcc_cudaLaunchKernel)
UMP_HOOK_AS_(__cudaLaunchKernel_ptsz, ump_hook_nvcc_cudaLaunchKernel_ptsz)
UMP_HOOK_(cudaLaunchKernel)
UMP_HOOK_(cudaLaunchKernel_ptsz)
UMP_HOOK_(cudaLaunchKernelExC)
UMP_HOOK_(cudaLaunchKernelExC_ptsz)
UMP_HOOK_(cudaLaunchCooperativeKernel)
UMP_HOOK_(cudaLaunchCooperativeKernel_ptsz)
UMP_HOOK_(cudaGraphLaunch)
UMP_HOOK_(cudaGraphLaunch_ptsz)

/* Synchronisations */
UMP_HOOK_(cudaDeviceSynchronize)
UMP_HOOK_(cudaThreadSynchronize)
UMP_HOOK_(cudaStreamSynchronize)
UMP_HOOK_(cudaStreamSynchronize_ptsz)
UMP_HOOK_(cudaStreamQuery)
UMP_HOOK_(cudaStreamQuery_ptsz)
UMP_HOOK_(cudaEventSynchronize)
UMP_HOOK_(cudaEventQuery)

/* Copies */
UMP_HOOK_(cudaMemcpy)
UMP_HOOK_(cudaMemcpy_ptds)
UMP_HOOK_(cudaMemcpy2D)
UMP_HOOK_(cudaMemcpy2D_ptds)
UMP_HOOK_(cudaMemcpy3D)
UMP_HOOK_(cudaMemcpy3D_ptds)
UMP_HOOK_(cudaMemcpyToSymbol)
UMP_HOOK_(cudaMemcpyToSymbol_ptds)
UMP_HOOK_(cudaMemcpyFromSymbol)
UMP_HOOK_(cudaMemcpyFromSymbol_ptds)
UMP_HOOK_(cudaMemcpyAsync)
UMP_HOOK_(cudaMemcpyAsync_ptsz)
UMP_HOOK_(cudaMemcpy2DAsync)
UMP_HOOK_(cudaMemcpy2DAsync_ptsz)
UMP_HOOK_(cudaMemcpy3DAsync)
UMP_HOOK_(cudaMemcpy3DAsync_ptsz)
UMP_HOOK_(cudaMemcpyToSymbolAsync)
UMP_HOOK_(cudaMemcpyToSymbolAsync_ptsz)
UMP_HOOK_(cudaMemcpyFromSymbolAsync)
UMP_HOOK_(cudaMemcpyFromSymbolAsync_ptsz)
UMP_HOOK_(cudaMemcpyToArray)
UMP_HOOK_(cudaMemcpyToArray_ptds)
UMP_HOOK_(cudaMemcpyToArrayAsync)
UMP_HOOK_(cudaMemcpyToArrayAsync_ptsz)
UMP_HOOK_(cudaMemcpyFromArray)
UMP_HOOK_(cudaMemcpyFromArray_ptds)
UMP_HOOK_(cudaMemcpyFromArrayAsync)
UMP_HOOK_(cudaMemcpyFromArrayAsync_ptsz)
UMP_HOOK_(cudaMemcpy2DToArray)
UMP_HOOK_(cudaMemcpy2DToArray_ptds)
UMP_HOOK_(cudaMemcpy2DToArrayAsync)
UMP_HOOK_(cudaMemcpy2DToArrayAsync_ptsz)
UMP_HOOK_(cudaMemcpy2DFromArray)
UMP_HOOK_(cudaMemcpy2DFromArray_ptds)
UMP_HOOK_(cudaMemcpy2DFromArrayAsync)
UMP_HOOK_(cudaMemcpy2DFromArrayAsync_ptsz)

/* Memory */
UMP_HOOK_(cudaMallocManaged)
UMP_HOOK_(cudaFree)
UMP_HOOK_(cudaHostRegister)
UMP_HOOK_(cudaHostUnregister)
UMP_HOOK_(cudaHostGetDevicePointer)
UMP_HOOK_(cudaDeviceReset)
UMP_HOOK_(cudaThreadExit)

/* Hints */
UMP_HOOK_(cudaMemPrefetchAsync)
UMP_HOOK_(cudaMemPrefetchAsync_ptsz)
UMP_HOOK_(cudaMemPrefetchAsync_v2)
UMP_HOOK_(cudaMemPrefetchAsync_v2_ptsz)
UMP_HOOK_(cudaMemAdvise)
UMP_HOOK_(cudaMemAdvise_v2)
UMP_HOOK_(cudaStreamAttachMemAsync)
UMP_HOOK_(cudaStreamAttachMemAsync_ptsz)
UMP_HOOK_(cudaMemPrefetchBatchAsync)
UMP_HOOK_(cudaMemPrefetchBatchAsync_ptsz)
UMP_HOOK_(cudaMemDiscardBatchAsync)
UMP_HOOK_(cudaMemDiscardBatchAsync_ptsz)
UMP_HOOK_(cudaMemDiscardAndPrefetchBatchAsync)
UMP_HOOK_(cudaMemDiscardAndPrefetchBatchAsync_ptsz)

/* Errors */
UMP_HOOK_(cudaGetLastError)
UMP_HOOK_(cudaPeekAtLastError)

/* Callbacks and capture */
UMP_HOOK_(cudaLaunchHostFunc)
UMP_HOOK_(cudaLaunchHostFunc_ptsz)
UMP_HOOK_(cudaStreamAddCallback)
UMP_HOOK_(cudaStreamAddCallback_ptsz)
UMP_HOOK_(cudaStreamBeginCapture)
UMP_HOOK_(cudaStreamBeginCapture_ptsz)
UMP_HOOK_(cudaStreamBeginCaptureToGraph)
UMP_HOOK_(cudaStreamBeginCaptureToGraph_ptsz)
UMP_HOOK_(cudaStreamEndCapture)
UMP_HOOK_(cudaStreamEndCapture_ptsz)

/* clang-format on */

#undef UMP_HOOK_
#undef UMP_HOOK_AS_
#undef UMP_RENAME_

#endif
