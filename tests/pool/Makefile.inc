## Pools, slots and lists, through the public interface.
check_PROGRAMS += tests/public-api
TESTS += tests/public-api
tests_public_api_SOURCES = $(public_test_sources) tests/pool/api.h tests/pool/main.c \
	tests/pool/bad_config.c tests/pool/bad_use.c tests/pool/fields.c tests/pool/kernels.c \
	tests/pool/kernels.h tests/pool/inlines.c tests/pool/lists.c tests/pool/options.c tests/pool/slots.c
tests_public_api_LDADD = $(public_test_libs)
tests_public_api_LDFLAGS = $(PROGRAM_LDFLAGS)

TESTS += tests/pool/types.sh
EXTRA_DIST += tests/pool/types.sh tests/pool/elements.c tests/pool/helpers.c

## A pool of more than 2^31 nodes. It needs tens of GiB, so only `make check-huge` runs it.
check_PROGRAMS += tests/huge-pool
tests_huge_pool_SOURCES = tests/pool/huge.c tests/pool/huge.h tests/support/check.c
tests_huge_pool_LDADD = lib/libumpool.la tests/support/libcases.la
tests_huge_pool_LDFLAGS = $(PROGRAM_LDFLAGS)
if HAVE_CUDA
tests_huge_pool_LDADD += tests/pool/huge_kernels.nv.o $(CUDART_LIBS)
else
tests_huge_pool_SOURCES += tests/pool/huge_kernels.c
endif

.PHONY: check-huge
check-huge: tests/huge-pool$(EXEEXT)
	tests/huge-pool$(EXEEXT)

check_PROGRAMS += tests/unit/slots
TESTS += tests/unit/slots
tests_unit_slots_SOURCES = $(unit_support) tests/pool/bitmap.c
tests_unit_slots_LDADD = $(unit_libs)

## The model test, on the conformance suite's runner. history.c says how to run it for long.

model_sources = $(public_test_sources) tests/support/folder.c tests/support/conformance.c \
	tests/pool/model/beads.h tests/pool/model/history.c tests/pool/model/plain.c tests/pool/model/plain.h \
	tests/pool/model/steps.c tests/pool/model/steps.h

check_PROGRAMS += tests/model-real
TESTS += tests/model-real
tests_model_real_SOURCES = $(model_sources) tests/support/machine_real.c
tests_model_real_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
tests_model_real_LDADD = tests/pool/model/beads_kernels.nv.o $(public_test_libs) $(CUDART_LIBS)

check_PROGRAMS += tests/model-double
TESTS += tests/model-double
tests_model_double_SOURCES = $(model_sources) tests/pool/model/beads_kernels.c tests/pool/model/profiles.c \
	tests/support/machine_double.c
tests_model_double_LDADD = tests/fake_cuda/libumpool-double.la tests/support/libcases.la
tests_model_double_LDFLAGS = -no-install
else
tests_model_real_SOURCES += tests/pool/model/beads_kernels.c
tests_model_real_LDADD = $(public_test_libs)
endif
