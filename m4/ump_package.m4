# UMP_PACKAGE
# Writes the pkg-config files at the top of the build folder, which can then be in PKG_CONFIG_PATH.
AC_DEFUN([UMP_PACKAGE], [
dnl With a run path, programs start under any prefix. Distributions want none. nvcc rejects -Wl.
dnl Only umpool.pc has it, since pkg-config would drop a second -Xlinker and keep its argument.
AS_CASE([$prefix], [/usr|/usr/], [PC_RUN_PATH=], [PC_RUN_PATH='-Xlinker -rpath=${libdir}'])
AC_SUBST([PC_RUN_PATH])

AM_COND_IF([HAVE_CUDA], [
    LEGACY_PC_HOOKS=-lumpool-hooks
    KERNEL_NVCCFLAGS="-std=c++17 --Werror=cross-execution-space-call$CUDA_ARCH_FLAGS"
    dnl A -ccbin that nvcc needed for the library is needed for users' kernels too.
    KERNEL_NVCCFLAGS=$KERNEL_NVCCFLAGS${NVCCFLAGS:+ $NVCCFLAGS}
])
AC_SUBST([LEGACY_PC_HOOKS])
AC_SUBST([KERNEL_NVCCFLAGS])

_UMP_PC_FILES([umpool umpool-uninstalled umpool-legacy umpool-legacy-uninstalled])
AM_COND_IF([HAVE_CUDA], [_UMP_PC_FILES([umpool-cuda])])
AM_COND_IF([HAVE_MPI], [_UMP_PC_FILES([umpool-mpi umpool-mpi-uninstalled])])
])

AC_DEFUN([_UMP_PC_FILES],
[m4_foreach_w([ump_name], [$1], [AC_CONFIG_FILES(ump_name[.pc:package/]ump_name[.pc.in])])])
