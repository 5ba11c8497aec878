AC_PREREQ([2.69])
AC_INIT([umpool], [0.2.0])
AC_CONFIG_SRCDIR([include/umpool.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

dnl The CUDA rules need GNU make.
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
dnl The library's kernels are weak symbols, which a linker does not take from an archive.
AS_IF([test "x$enable_static" != xno || test "x$enable_shared" != xyes],
      [AC_MSG_ERROR([umpool is a shared library only; leave out --enable-static and --disable-shared])])

AC_SEARCH_LIBS([dladdr], [dl])
AC_OPENMP
AS_IF([test "x$ac_cv_prog_c_openmp" = xunsupported],
      [AC_MSG_ERROR([$CC has no OpenMP; use gcc, or install libomp-dev for clang])])

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([install pkg-config, then run autoreconf again])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0], [],
                  [AC_MSG_ERROR([hwloc 2.0 or later is needed (Debian: libhwloc-dev)])])

dnl Only its header is used, with XXH_INLINE_ALL. XXH3's values are fixed from 0.8 on.
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8], [],
                  [AC_MSG_ERROR([xxHash 0.8 or later is needed (Debian: libxxhash-dev)])])

UMP_MPI

PKG_CHECK_MODULES([CMOCKA], [cmocka >= 1.1.5], [have_cmocka=yes], [have_cmocka=no])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.7], [have_jansson=yes], [have_jansson=no])
AM_CONDITIONAL([HAVE_TEST_LIBS], [test $have_cmocka = yes && test $have_jansson = yes])

dnl mimalloc replaces malloc in whatever links it, so it must stay out of LIBS.
have_mimalloc=no
AC_CHECK_HEADER([mimalloc.h],
                [AC_CHECK_LIB([mimalloc], [mi_malloc],
                              [have_mimalloc=yes MIMALLOC_LIBS=-lmimalloc])])
AC_SUBST([MIMALLOC_LIBS])
AM_CONDITIONAL([HAVE_MIMALLOC], [test $have_mimalloc = yes])

UMP_CUDA

AC_ARG_ENABLE([managed],
              [AS_HELP_STRING([--disable-managed], [leave out every use of cudaMallocManaged])],
              [], [enable_managed=auto])
AS_CASE([$enable_managed],
        [auto], [UMP_HAVE_MANAGED=$UMP_HAVE_CUDA],
        [no], [UMP_HAVE_MANAGED=0],
        [yes], [UMP_HAVE_MANAGED=1
                test $UMP_HAVE_CUDA = 1 ||
                    AC_MSG_ERROR([--enable-managed needs CUDA: $cuda_problem])],
        [AC_MSG_ERROR([--enable-managed takes yes or no, not '$enable_managed'])])
AC_SUBST([UMP_HAVE_MANAGED])
AC_DEFINE_UNQUOTED([UMP_HAVE_MANAGED], [$UMP_HAVE_MANAGED],
                   [1 if managed memory may be used, else 0.])
AM_CONDITIONAL([HAVE_MANAGED], [test $UMP_HAVE_MANAGED = 1])

AC_ARG_ENABLE([werror],
              [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
              [], [enable_werror=no])
AS_CASE([$enable_werror], [yes|no], [],
        [AC_MSG_ERROR([--enable-werror takes yes or no, not '$enable_werror'])])
AM_CONDITIONAL([WERROR], [test $enable_werror = yes])

dnl For programs one folder below the build root. They are real executables, not libtool's wrapper
dnl scripts, and still find the library when the build folder is copied elsewhere.
AC_SUBST([PROGRAM_LDFLAGS], ["-no-install '-Wl,-rpath,\$\$ORIGIN/../lib/.libs'"])

UMP_PACKAGE
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AM_COND_IF([HAVE_CUDA],
           [cuda_summary="$cuda_version in $cuda_root, for $cuda_archs"],
           [cuda_summary="no ($cuda_problem), so kernels run on the CPU"])
AM_COND_IF([HAVE_MANAGED], [have_managed=yes], [have_managed=no])
AM_COND_IF([HAVE_MPI], [mpi_summary=yes], [mpi_summary="no ($mpi_problem)"])
cat <<SUMMARY

$PACKAGE_STRING
  CUDA:                  $cuda_summary
  managed memory:        $have_managed
  MPI:                   $mpi_summary
  CMocka (tests):        $have_cmocka
  Jansson (tests):       $have_jansson
  mimalloc (benchmark):  $have_mimalloc
SUMMARY
