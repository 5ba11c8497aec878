## Ensembles, on the real machine and on the double. Both programs take [PATTERN [SKIP-PATTERN]].
ensemble_test_sources = $(public_test_sources) tests/ensemble/suite.c tests/ensemble/suite.h \
	tests/ensemble/kernels.h tests/ensemble/config.c tests/ensemble/output.c \
	tests/ensemble/pools.c tests/ensemble/random.c tests/ensemble/swaps.c \
	tests/ensemble/tallies.c examples/trials_exact.c
ensemble_test_kernels = tests/ensemble/kernels.c examples/trials_kernels.c

check_PROGRAMS += tests/ensembles-real
TESTS += tests/ensembles-real
tests_ensembles_real_SOURCES = $(ensemble_test_sources) tests/conformance/machine_real.c
tests_ensembles_real_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
tests_ensembles_real_SOURCES += tests/ensemble/curand.cu
tests_ensembles_real_LDADD = tests/ensemble/kernels.nv.o examples/trials_kernels.nv.o \
	$(public_test_libs) $(CUDART_LIBS) -lm

check_PROGRAMS += tests/ensembles-double
TESTS += tests/ensembles-double
tests_ensembles_double_SOURCES = $(ensemble_test_sources) $(ensemble_test_kernels) \
	tests/conformance/machine_double.c tests/ensemble/inside.c
tests_ensembles_double_LDADD = tests/standin/libumpool-double.la $(CMOCKA_LIBS) -lm
tests_ensembles_double_LDFLAGS = -no-install
else
tests_ensembles_real_SOURCES += $(ensemble_test_kernels)
tests_ensembles_real_LDADD = $(public_test_libs) -lm
endif
