## Parts of the library alone. None of them reaches CUDA, so the linker leaves that out.

unit_tests = tests/unit/options tests/unit/text

check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)

tests_unit_options_SOURCES = $(unit_support) tests/base/options.c
tests_unit_options_LDADD = $(unit_libs)
tests_unit_text_SOURCES = $(unit_support) tests/base/text.c
tests_unit_text_LDADD = $(unit_libs)

faulty_disk = tests/support/disk.c tests/support/disk.h tests/support/folder.c tests/support/folder.h
faulty_disk_flags = -Wl,--wrap=pwrite,--wrap=fsync,--wrap=renameat,--wrap=openat

unit_tests += tests/unit/draft
tests_unit_draft_SOURCES = $(unit_support) $(faulty_disk) tests/base/draft.c
tests_unit_draft_LDADD = $(unit_libs)
tests_unit_draft_LDFLAGS = $(faulty_disk_flags)

check_PROGRAMS += tests/fuzz/options
tests_fuzz_options_SOURCES = $(fuzz_support) tests/base/fuzz_options.c
tests_fuzz_options_LDADD = $(fuzz_libs)

## The life of a process. The life-* programs take [PATTERN [SKIP-PATTERN]].

life_work = tests/base/life/work.c tests/base/life/work.h tests/base/life/kernels.h
life_load = tests/base/life/load.c tests/base/life/plugin.h
life_sources = $(life_work) tests/base/life/life.h tests/base/life/main.c tests/base/life/exits.c \
	tests/base/life/forks.c tests/base/life/threads.c tests/base/life/limits.c tests/base/life/loops.c tests/base/life/traces.c \
	tests/support/check.c tests/support/fixture.c
life_module = -module -avoid-version -shared -rpath $(abs_builddir)
life_plugins = -DPLUGINS='"$(abs_builddir)/tests/base/life/.libs"'

check_PROGRAMS += tests/life-real tests/base/life/loader
TESTS += tests/life-real tests/base/life/loader
tests_life_real_SOURCES = $(life_sources)
tests_life_real_CPPFLAGS = $(AM_CPPFLAGS)
tests_life_real_LDADD = lib/libumpool.la tests/support/libcases.la
tests_life_real_LDFLAGS = $(PROGRAM_LDFLAGS)

tests_base_life_loader_SOURCES = $(life_load) tests/base/life/loader.c
tests_base_life_loader_CPPFLAGS = $(AM_CPPFLAGS) $(life_plugins)
EXTRA_tests_base_life_loader_DEPENDENCIES = tests/base/life/linked.la

check_LTLIBRARIES += tests/base/life/linked.la
tests_base_life_linked_la_SOURCES = $(life_work) tests/base/life/plugin.c
tests_base_life_linked_la_LIBADD = lib/libumpool.la -lm
tests_base_life_linked_la_LDFLAGS = $(life_module)

if HAVE_CUDA
tests_life_real_SOURCES += tests/launch/own_kernels.cu
tests_life_real_LDADD += tests/base/life/kernels.nv.o $(CUDART_LIBS) -lm
tests_base_life_linked_la_SOURCES += tests/base/life/plugin_kernels.cu
tests_base_life_linked_la_LIBADD += $(CUDART_LIBS)

check_PROGRAMS += tests/life-double
TESTS += tests/life-double
tests_life_double_SOURCES = $(life_sources) $(life_load) tests/base/life/kernels.c tests/base/life/resets.c \
	tests/launch/own_kernels_double.c
tests_life_double_CPPFLAGS = $(AM_CPPFLAGS) -DON_DOUBLE $(life_plugins)
tests_life_double_LDADD = tests/fake_cuda/libumpool-double.la tests/support/libcases.la -lm
tests_life_double_LDFLAGS = -no-install -export-dynamic
EXTRA_tests_life_double_DEPENDENCIES = tests/base/life/bare.la

## It finds the library in the program that loads it.
check_LTLIBRARIES += tests/base/life/bare.la
tests_base_life_bare_la_SOURCES = $(life_work) tests/base/life/plugin.c tests/base/life/kernels.c
tests_base_life_bare_la_CPPFLAGS = $(AM_CPPFLAGS) -DWITHOUT_HEAP
tests_base_life_bare_la_LDFLAGS = $(life_module)
else
tests_life_real_SOURCES += tests/base/life/kernels.c
tests_life_real_LDADD += -lm
tests_base_life_linked_la_SOURCES += tests/base/life/kernels.c
endif
