## The life of a process. The life-* programs take [PATTERN [SKIP-PATTERN]].

life_work = tests/life/work.c tests/life/work.h tests/life/kernels.h
life_load = tests/life/load.c tests/life/plugin.h
life_sources = $(life_work) tests/life/life.h tests/life/main.c tests/life/exits.c \
	tests/life/forks.c tests/life/threads.c tests/life/limits.c tests/life/loops.c tests/life/traces.c \
	tests/support/check.c tests/support/fixture.c
life_module = -module -avoid-version -shared -rpath $(abs_builddir)
life_plugins = -DPLUGINS='"$(abs_builddir)/tests/life/.libs"'

check_PROGRAMS += tests/life-real tests/life/loader
TESTS += tests/life-real tests/life/loader
tests_life_real_SOURCES = $(life_sources)
tests_life_real_CPPFLAGS = $(AM_CPPFLAGS)
tests_life_real_LDADD = lib/libumpool.la $(CMOCKA_LIBS)
tests_life_real_LDFLAGS = $(PROGRAM_LDFLAGS)

tests_life_loader_SOURCES = $(life_load) tests/life/loader.c
tests_life_loader_CPPFLAGS = $(AM_CPPFLAGS) $(life_plugins)
EXTRA_tests_life_loader_DEPENDENCIES = tests/life/linked.la

check_LTLIBRARIES += tests/life/linked.la
tests_life_linked_la_SOURCES = $(life_work) tests/life/plugin.c
tests_life_linked_la_LIBADD = lib/libumpool.la -lm
tests_life_linked_la_LDFLAGS = $(life_module)

if HAVE_CUDA
tests_life_real_SOURCES += tests/gpu/own_kernels.cu
tests_life_real_LDADD += tests/life/kernels.nv.o $(CUDART_LIBS) -lm
tests_life_linked_la_SOURCES += tests/life/plugin_kernels.cu
tests_life_linked_la_LIBADD += $(CUDART_LIBS)

check_PROGRAMS += tests/life-double
TESTS += tests/life-double
tests_life_double_SOURCES = $(life_sources) $(life_load) tests/life/kernels.c tests/life/resets.c \
	tests/gpu/own_kernels_double.c
tests_life_double_CPPFLAGS = $(AM_CPPFLAGS) -DON_DOUBLE $(life_plugins)
tests_life_double_LDADD = tests/standin/libumpool-double.la $(CMOCKA_LIBS) -lm
tests_life_double_LDFLAGS = -no-install -export-dynamic
EXTRA_tests_life_double_DEPENDENCIES = tests/life/bare.la

## It finds the library in the program that loads it.
check_LTLIBRARIES += tests/life/bare.la
tests_life_bare_la_SOURCES = $(life_work) tests/life/plugin.c tests/life/kernels.c
tests_life_bare_la_CPPFLAGS = $(AM_CPPFLAGS) -DWITHOUT_HEAP
tests_life_bare_la_LDFLAGS = $(life_module)
else
tests_life_real_SOURCES += tests/life/kernels.c
tests_life_real_LDADD += -lm
tests_life_linked_la_SOURCES += tests/life/kernels.c
endif

## A pool of more than 2^31 nodes. It needs tens of GiB, so only `make check-huge` runs it.
check_PROGRAMS += tests/huge-pool
tests_huge_pool_SOURCES = tests/life/huge.c tests/life/huge.h tests/support/check.c
tests_huge_pool_LDADD = lib/libumpool.la $(CMOCKA_LIBS)
tests_huge_pool_LDFLAGS = $(PROGRAM_LDFLAGS)
if HAVE_CUDA
tests_huge_pool_LDADD += tests/life/huge_kernels.nv.o $(CUDART_LIBS)
else
tests_huge_pool_SOURCES += tests/life/huge_kernels.c
endif

.PHONY: check-huge
check-huge: tests/huge-pool$(EXEEXT)
	tests/huge-pool$(EXEEXT)
