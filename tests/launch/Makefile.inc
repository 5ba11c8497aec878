## Tests through the public interface. Each program takes [PATTERN [SKIP-PATTERN]].
## Programs are not named after their folders, which hold their objects in the build tree.

## Tests run side by side, and OpenMP threads that spin on a busy machine make them 10 times slower.
AM_TESTS_ENVIRONMENT += export OMP_WAIT_POLICY=passive;

public_test_sources = tests/support/check.c tests/support/check.h tests/support/fixture.c \
	tests/support/fixture.h tests/support/lists.c tests/support/lists.h tests/support/random.h \
	tests/support/sanitized.h tests/support/threads.c tests/support/threads.h
public_test_libs = lib/libumpool.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/public-api
TESTS += tests/public-api
tests_public_api_SOURCES = $(public_test_sources) tests/api/api.h tests/api/main.c \
	tests/api/bad_config.c tests/api/bad_use.c tests/api/fields.c tests/api/kernels.c \
	tests/api/kernels.h tests/api/inlines.c tests/api/lists.c tests/api/options.c tests/api/slots.c
tests_public_api_LDADD = $(public_test_libs)
tests_public_api_LDFLAGS = $(PROGRAM_LDFLAGS)

TESTS += tests/checkers/checkers.sh
EXTRA_DIST += tests/checkers/checkers.sh tests/checkers/heap_mistakes.c tests/checkers/pool_mistakes.c

TESTS += tests/api/types.sh
EXTRA_DIST += tests/api/types.sh tests/api/elements.c tests/api/helpers.c

## The conformance suite. List a new file of cases in conformance_sources, and a new file of
## kernels in conformance_kernels and conformance_nv_objects.
conformance_runner = $(public_test_sources) tests/conformance/suite.c tests/conformance/suite.h \
	tests/conformance/machine.h tests/conformance/model.c tests/conformance/model.h \
	tests/conformance/shapes.h
conformance_sources = $(conformance_runner) \
	tests/conformance/family.c tests/conformance/family.h tests/conformance/linked.h \
	tests/conformance/maps.c \
	tests/conformance/turns.c \
	tests/conformance/sums.c \
	tests/conformance/each.c \
	tests/conformance/walks.c \
	tests/conformance/forest.c tests/conformance/forest.h tests/conformance/orders.c \
	tests/conformance/queues.c tests/pointers/queue_model.c \
	tests/conformance/threads.c \
	tests/conformance/traffic.c \
	tests/conformance/chance.c
conformance_kernels = tests/conformance/forest_kernels.c \
	tests/conformance/shapes_kernels.c tests/conformance/linked_kernels.c \
	tests/conformance/queues_kernels.c
conformance_nv_objects = tests/conformance/forest_kernels.nv.o \
	tests/conformance/shapes_kernels.nv.o tests/conformance/linked_kernels.nv.o \
	tests/conformance/queues_kernels.nv.o

conformance_sources += tests/conformance/columns.c tests/conformance/leaves.c \
	tests/conformance/scans.c tests/conformance/scans.h tests/conformance/searches.c
conformance_kernels += tests/conformance/scans_kernels.c
conformance_nv_objects += tests/conformance/scans_kernels.nv.o

conformance_sources += tests/conformance/growth.c tests/conformance/growth.h \
	tests/conformance/teams.c tests/conformance/teams.h
conformance_kernels += tests/conformance/growth_kernels.c tests/conformance/teams_kernels.c
conformance_nv_objects += tests/conformance/growth_kernels.nv.o tests/conformance/teams_kernels.nv.o

conformance_sources += tests/conformance/compaction.c tests/conformance/relinks.c \
	tests/conformance/losses.c tests/conformance/relinks.h
conformance_kernels += tests/conformance/relinks_kernels.c
conformance_nv_objects += tests/conformance/relinks_kernels.nv.o

conformance_sources += tests/conformance/edits.h tests/conformance/staleness.c
conformance_kernels += tests/conformance/edits_kernels.c
conformance_nv_objects += tests/conformance/edits_kernels.nv.o

conformance_sources += tests/conformance/mistakes.c tests/conformance/mistakes.h
conformance_kernels += tests/conformance/mistakes_kernels.c
conformance_nv_objects += tests/conformance/mistakes_kernels.nv.o

check_PROGRAMS += tests/conformance-real
TESTS += tests/conformance-real
tests_conformance_real_SOURCES = $(conformance_sources) tests/conformance/machine_real.c
tests_conformance_real_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
tests_conformance_real_LDADD = $(conformance_nv_objects) $(public_test_libs) $(CUDART_LIBS)

check_PROGRAMS += tests/conformance-double tests/gpu-brackets tests/gpu-faults
TESTS += tests/conformance-double tests/gpu-brackets tests/gpu-faults

tests_conformance_double_SOURCES = $(conformance_sources) $(conformance_kernels) \
	tests/conformance/machine_double.c tests/gpu/brackets.c tests/gpu/own_kernels_double.c
tests_conformance_double_LDADD = tests/standin/libumpool-double.la $(CMOCKA_LIBS)
tests_conformance_double_LDFLAGS = -no-install

tests_gpu_brackets_SOURCES = $(conformance_runner) tests/conformance/machine_real.c \
	tests/gpu/brackets.c tests/gpu/own_kernels.cu tests/gpu/own_kernels.h
tests_gpu_brackets_LDADD = tests/conformance/shapes_kernels.nv.o $(public_test_libs) $(CUDART_LIBS)
tests_gpu_brackets_LDFLAGS = $(PROGRAM_LDFLAGS)

tests_gpu_faults_SOURCES = $(public_test_sources) tests/gpu/faults.c tests/gpu/faults.h \
	tests/gpu/faults_kernels.cu
tests_gpu_faults_LDADD = $(public_test_libs) $(CUDART_LIBS)
tests_gpu_faults_LDFLAGS = $(PROGRAM_LDFLAGS)
else
tests_conformance_real_SOURCES += $(conformance_kernels)
tests_conformance_real_LDADD = $(public_test_libs)

TESTS += tests/gpu/without-cuda.sh
endif

EXTRA_DIST += tests/gpu/without-cuda.sh
