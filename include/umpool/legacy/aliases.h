/*
 * Forced into every file by `pkg-config --cflags umpool-legacy`; see docs/relinking.md.
 *
 * The assembler does the renaming, so it does not matter how the program declares malloc, or
 * whether it does. This must stay valid C89 that includes no system header, declares nothing and
 * defines no macro. -DUMP_KEEP_LIBC leaves a file's malloc family alone.
 */
#if !defined(__ASSEMBLER__) && !defined(__CUDA_ARCH__) && !defined(UMP_KEEP_LIBC)

__asm__(".set malloc, ump_malloc");
__asm__(".set calloc, ump_calloc");
__asm__(".set realloc, ump_legacy_realloc");
__asm__(".set reallocarray, ump_legacy_reallocarray");
__asm__(".set free, ump_legacy_free");
__asm__(".set malloc_usable_size, ump_legacy_usable_size");
__asm__(".set aligned_alloc, ump_legacy_aligned_alloc");
__asm__(".set posix_memalign, ump_legacy_posix_memalign");
__asm__(".set memalign, ump_legacy_memalign");
__asm__(".set pvalloc, ump_legacy_pvalloc");
__asm__(".set strdup, ump_legacy_strdup");
__asm__(".set strndup, ump_legacy_strndup");
__asm__(".set wcsdup, ump_legacy_wcsdup");

/* Even a file that never calls free keeps the library, and its free, under --as-needed. */
__asm__(".globl ump_legacy_free");

/*
 * AddressSanitizer's realloc comes before ours, so libc cannot grow a heap block there. In other
 * builds these names are left alone, because old programs have a getline of their own.
 */
#if defined(__SANITIZE_ADDRESS__) && !defined(__STRICT_ANSI__)
#include "getline_aliases.h"
#elif defined(__has_feature) && !defined(__STRICT_ANSI__)
#if __has_feature(address_sanitizer)
#include "getline_aliases.h"
#endif
#endif

#endif

/* umpool-anchor.o redirects valloc for the whole link, so opting out takes an alias. */
#if !defined(__ASSEMBLER__) && !defined(__CUDA_ARCH__) && defined(UMP_KEEP_LIBC)
__asm__(".set valloc, ump_legacy_libc_valloc");
#endif

#ifdef __CUDACC__
#include "cuda_aliases.h"
#endif
