## The examples, and their tests. nvcc compiles the kernel files if there is one.

zones_headers = examples/example.h examples/zones.h examples/zones_list.h
pagerank_sources = examples/pagerank.c examples/pagerank.h examples/example.h \
	examples/edge_file.c examples/edge_file.h examples/edge_list.c examples/edge_list.h

noinst_PROGRAMS += examples/zones examples/pagerank examples/own_policy

examples_zones_SOURCES = examples/zones.c $(zones_headers)
examples_zones_LDFLAGS = $(PROGRAM_LDFLAGS)

examples_pagerank_SOURCES = $(pagerank_sources)
examples_pagerank_LDFLAGS = $(PROGRAM_LDFLAGS)

examples_own_policy_SOURCES = examples/own_policy.c $(zones_headers)
examples_own_policy_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
examples_zones_LDADD = examples/zones_kernels.nv.o lib/libumpool.la $(CUDART_LIBS)
examples_pagerank_LDADD = examples/pagerank_kernels.nv.o lib/libumpool.la $(CUDART_LIBS)
examples_own_policy_LDADD = examples/zones_kernels.nv.o lib/libumpool.la $(CUDART_LIBS)

noinst_PROGRAMS += examples/own_kernel
examples_own_kernel_SOURCES = examples/own_kernel.cu $(zones_headers)
examples_own_kernel_LDADD = lib/libumpool.la $(CUDART_LIBS)
examples_own_kernel_LDFLAGS = $(PROGRAM_LDFLAGS)
else
examples_zones_SOURCES += examples/zones_kernels.c
examples_zones_LDADD = lib/libumpool.la
examples_pagerank_SOURCES += examples/pagerank_kernels.c
examples_pagerank_LDADD = lib/libumpool.la -lm
examples_own_policy_SOURCES += examples/zones_kernels.c
examples_own_policy_LDADD = lib/libumpool.la
endif

EXTRA_DIST += examples/first/main.c examples/first/zones.h examples/first/zones_kernels.c

## Tests

example_tests = tests/examples/first.sh tests/examples/own.sh tests/examples/pagerank.sh \
	tests/examples/pagerank_input.sh tests/examples/zones.sh
TESTS += $(example_tests)
EXTRA_DIST += $(example_tests) tests/examples/energy.sh tests/examples/ranks.sh \
	tests/examples/tap.sh

check_PROGRAMS += tests/examples/zones-wrong
tests_examples_zones_wrong_SOURCES = examples/zones.c tests/examples/wrong_kernels.c
tests_examples_zones_wrong_LDADD = lib/libumpool.la
tests_examples_zones_wrong_LDFLAGS = -no-install '-Wl,-rpath,$$ORIGIN/../../lib/.libs'

if HAVE_CUDA
check_PROGRAMS += tests/examples/zones-double tests/examples/pagerank-double \
	tests/examples/own_policy-double

tests_examples_zones_double_SOURCES = examples/zones.c examples/zones_kernels.c \
	tests/examples/double_hooks.c
tests_examples_zones_double_LDADD = tests/standin/libumpool-double.la

tests_examples_pagerank_double_SOURCES = $(pagerank_sources) examples/pagerank_kernels.c \
	tests/examples/double_hooks.c
tests_examples_pagerank_double_LDADD = tests/standin/libumpool-double.la -lm

tests_examples_own_policy_double_SOURCES = examples/own_policy.c examples/zones_kernels.c
tests_examples_own_policy_double_LDADD = tests/standin/libumpool-double.la
endif

## radix and cascade

noinst_PROGRAMS += examples/radix examples/cascade
check_PROGRAMS += tests/examples/radix-wrong tests/examples/cascade-wrong
TESTS += tests/examples/radix.sh tests/examples/cascade.sh
EXTRA_DIST += tests/examples/radix.sh tests/examples/cascade.sh

examples_radix_SOURCES = examples/radix.c examples/radix.h examples/example.h
examples_radix_LDFLAGS = $(PROGRAM_LDFLAGS)
tests_examples_radix_wrong_SOURCES = examples/radix.c tests/examples/idle_kernels.c
tests_examples_radix_wrong_LDADD = lib/libumpool.la
tests_examples_radix_wrong_LDFLAGS = $(tests_examples_zones_wrong_LDFLAGS)

examples_cascade_SOURCES = examples/cascade.c examples/cascade.h examples/example.h
examples_cascade_LDFLAGS = $(PROGRAM_LDFLAGS)
tests_examples_cascade_wrong_SOURCES = examples/cascade.c tests/examples/idle_kernels.c
tests_examples_cascade_wrong_LDADD = lib/libumpool.la -lm
tests_examples_cascade_wrong_LDFLAGS = $(tests_examples_zones_wrong_LDFLAGS)

if HAVE_CUDA
check_PROGRAMS += tests/examples/radix-double tests/examples/cascade-double

examples_radix_LDADD = examples/radix_kernels.nv.o lib/libumpool.la $(CUDART_LIBS)
tests_examples_radix_double_SOURCES = examples/radix.c examples/radix_kernels.c \
	tests/examples/double_hooks.c
tests_examples_radix_double_LDADD = tests/standin/libumpool-double.la

examples_cascade_LDADD = examples/cascade_kernels.nv.o lib/libumpool.la $(CUDART_LIBS) -lm
tests_examples_cascade_double_SOURCES = examples/cascade.c examples/cascade_kernels.c \
	tests/examples/double_hooks.c
tests_examples_cascade_double_LDADD = tests/standin/libumpool-double.la -lm
else
examples_radix_SOURCES += examples/radix_kernels.c
examples_radix_LDADD = lib/libumpool.la
examples_cascade_SOURCES += examples/cascade_kernels.c
examples_cascade_LDADD = lib/libumpool.la -lm
endif

## ledger

noinst_PROGRAMS += examples/ledger
check_PROGRAMS += tests/examples/ledger-wrong
TESTS += tests/examples/ledger.sh
EXTRA_DIST += tests/examples/ledger.sh

examples_ledger_SOURCES = examples/ledger.c examples/example.h
examples_ledger_LDADD = lib/libumpool.la
examples_ledger_LDFLAGS = $(PROGRAM_LDFLAGS)
tests_examples_ledger_wrong_SOURCES = examples/ledger.c tests/examples/idle_scan.c
tests_examples_ledger_wrong_LDADD = lib/libumpool.la
tests_examples_ledger_wrong_LDFLAGS = $(tests_examples_zones_wrong_LDFLAGS)

if HAVE_CUDA
check_PROGRAMS += tests/examples/ledger-double
tests_examples_ledger_double_SOURCES = examples/ledger.c tests/examples/double_hooks.c
tests_examples_ledger_double_LDADD = tests/standin/libumpool-double.la
endif
