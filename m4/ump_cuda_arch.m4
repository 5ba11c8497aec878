# UMP_CUDA_ARCH
# Chooses the GPU architectures for NVCC. Sets cuda_archs ("sm_80 sm_90") and CUDA_ARCH_FLAGS.
AC_DEFUN([UMP_CUDA_ARCH], [
AC_ARG_WITH([cuda-arch],
            [AS_HELP_STRING([--with-cuda-arch=LIST],
                            [GPU architectures, such as 90, sm_90 or 80,90 (default: the GPUs
                             present, else the oldest from 70 on, 80 and 90)])])
AC_MSG_CHECKING([which GPU architectures to compile for])
dnl CUDA 12 offers older ones, but the kernels need warps whose threads are scheduled apart.
cuda_offered=$("$NVCC" --list-gpu-code | sed -n ['s/^sm_\([0-9]*\)$/\1/p'] | sort -n |
               $AWK '$[]1 >= 70' | xargs)
AS_IF([test "${with_cuda_arch+given}"], [_UMP_CUDA_ARCH_GIVEN], [_UMP_CUDA_ARCH_DEFAULT])

cuda_archs= CUDA_ARCH_FLAGS=
for cuda_arch in $(printf '%s\n' $cuda_chosen | sort -V -u); do
    cuda_archs="${cuda_archs:+$cuda_archs }sm_$cuda_arch"
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"
done
dnl PTX for the newest lets the driver compile for GPUs that come later.
cuda_arch=[${cuda_arch%[af]}]
CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$cuda_arch,code=compute_$cuda_arch"
AC_SUBST([CUDA_ARCH_FLAGS])
AC_MSG_RESULT([$cuda_archs])
])

AC_DEFUN([_UMP_CUDA_ARCH_GIVEN], [
cuda_chosen=
set -f
for cuda_word in $(AS_ECHO(["$with_cuda_arch"]) | tr ',;' '  '); do
    cuda_arch=$(AS_ECHO(["$cuda_word"]) | sed 's/^sm_//; s/^compute_//; s/\.//')
    AS_CASE([" $cuda_offered "],
            [[*" ${cuda_arch%[af]} "*]], [cuda_chosen="$cuda_chosen $cuda_arch"],
            [set +f
             AC_MSG_ERROR([--with-cuda-arch: '$cuda_word' is not one of nvcc's from 70 on: $cuda_offered])])
done
set +f
test -n "$cuda_chosen" || AC_MSG_ERROR([--with-cuda-arch needs a list, such as 80,90])
])

AC_DEFUN([_UMP_CUDA_ARCH_DEFAULT], [
cuda_chosen=
cuda_present=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
               sed -n ['s/^\([0-9]*\)\.\([0-9]\)$/\1\2/p'])
for cuda_arch in $cuda_present; do
    AS_CASE([" $cuda_offered "],
            [*" $cuda_arch "*], [cuda_chosen="$cuda_chosen $cuda_arch"],
            [AC_MSG_WARN([a GPU that is present (sm_$cuda_arch) is not one of nvcc's from 70 on: $cuda_offered])])
done
test -n "$cuda_chosen" || cuda_chosen="${cuda_offered%% *} 80 90"
])
