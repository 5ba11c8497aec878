ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/lib -I$(top_srcdir) \
	-I$(top_builddir) $(HWLOC_CFLAGS) $(XXHASH_CFLAGS) $(CMOCKA_CFLAGS) $(CUDA_CPPFLAGS) \
	$(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(OPENMP_CFLAGS) -fvisibility=hidden \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes
if WERROR
AM_CFLAGS += -Werror
endif

## The fragments add to these.
lib_LTLIBRARIES =
lib_LIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_DATA =
include_HEADERS =
pkginclude_HEADERS =
nobase_include_HEADERS =
noinst_HEADERS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
MOSTLYCLEANFILES =
EXTRA_DIST = NEWS quickstart build-aux/packages.sh build-aux/run-cmocka

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = umpool.pc
if HAVE_CUDA
pkgconfig_DATA += umpool-cuda.pc
endif

include build-aux/cuda.mk
include build-aux/check.mk

include include/Makefile.inc
include lib/Makefile.inc
include mpi/Makefile.inc
include examples/Makefile.inc
include examples/trials.inc
include examples/disks/Makefile.inc
include examples/legacy/Makefile.inc
include bench/Makefile.inc
include bench/trials.inc
include bench/peers.inc
include tools/Makefile.inc
include tests/double/Makefile.inc
include tests/standin/Makefile.inc
include tests/unit/Makefile.inc
include tests/longruns/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/failing/Makefile.inc
include tests/ondouble/Makefile.inc
include tests/life/Makefile.inc
include tests/Makefile.inc
include tests/heap/Makefile.inc
include tests/pointers/Makefile.inc
include tests/saving/Makefile.inc
include tests/model/Makefile.inc
include tests/ensemble/Makefile.inc
include legacy/Makefile.inc
include tests/legacy/cuda/Makefile.inc
include package/Makefile.inc
include tests/release/Makefile.inc
include tests/manual/Makefile.inc

## For tools that parse the sources, such as clang-tidy.
.PHONY: print-cflags
print-cflags:
	@echo $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS)
