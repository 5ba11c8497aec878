## All the C, without cudart or any kernel, so that tests can put the double under it.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_LIBADD = $(HWLOC_LIBS) -lm
lib_libcore_la_SOURCES =

lib_LTLIBRARIES += lib/libumpool.la
lib_libumpool_la_SOURCES =
lib_libumpool_la_LIBADD = lib/libcore.la $(CUDART_LIBS)
## dlclose must leave it loaded: threads, signals and exit all lead back into it.
lib_libumpool_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,-z,defs -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(srcdir)/lib/umpool.map
EXTRA_lib_libumpool_la_DEPENDENCIES = lib/umpool.map
EXTRA_DIST += lib/umpool.map

include policies/Makefile.inc
include lib/base/Makefile.inc
include lib/os/Makefile.inc
include lib/cuda/Makefile.inc
include lib/memory/Makefile.inc
include lib/pool/Makefile.inc
include lib/launch/Makefile.inc
include lib/algo/Makefile.inc
include lib/heap/Makefile.inc
include lib/pointers/Makefile.inc
include lib/save/Makefile.inc
include lib/ensemble/Makefile.inc
