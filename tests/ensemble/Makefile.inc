## Ensembles, on the real machine and on the double. Both programs take [PATTERN [SKIP-PATTERN]].
ensemble_test_sources = $(public_test_sources) tests/ensemble/suite.c tests/ensemble/suite.h \
	tests/ensemble/kernels.h tests/ensemble/config.c tests/ensemble/output.c \
	tests/ensemble/pools.c tests/ensemble/random.c tests/ensemble/swaps.c \
	tests/ensemble/tallies.c examples/trials_exact.c
ensemble_test_kernels = tests/ensemble/kernels.c examples/trials_kernels.c

check_PROGRAMS += tests/ensembles-real
TESTS += tests/ensembles-real
tests_ensembles_real_SOURCES = $(ensemble_test_sources) tests/support/machine_real.c
tests_ensembles_real_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
tests_ensembles_real_SOURCES += tests/ensemble/curand.cu
tests_ensembles_real_LDADD = tests/ensemble/kernels.nv.o examples/trials_kernels.nv.o \
	$(public_test_libs) $(CUDART_LIBS) -lm

check_PROGRAMS += tests/ensembles-double
TESTS += tests/ensembles-double
tests_ensembles_double_SOURCES = $(ensemble_test_sources) $(ensemble_test_kernels) \
	tests/support/machine_double.c tests/ensemble/inside.c
tests_ensembles_double_LDADD = tests/fake_cuda/libumpool-double.la tests/support/libcases.la -lm
tests_ensembles_double_LDFLAGS = -no-install
else
tests_ensembles_real_SOURCES += $(ensemble_test_kernels)
tests_ensembles_real_LDADD = $(public_test_libs) -lm
endif

check_PROGRAMS += tests/fuzz/checkpoint
tests_fuzz_checkpoint_SOURCES = $(fuzz_support) $(dice_sources) tests/ensemble/fuzz_checkpoint.c
tests_fuzz_checkpoint_LDADD = $(fuzz_libs) tests/support/libcases.la

## Long runs, in one process and on several ranks.

check_PROGRAMS += tests/longruns/parts
TESTS += tests/longruns/parts
tests_longruns_parts_SOURCES = tests/support/check.c tests/ensemble/parts.c
tests_longruns_parts_LDADD = $(unit_libs) $(CUDART_LIBS)

dice_sources = tests/support/check.c tests/ensemble/dice.c tests/ensemble/dice.h

check_PROGRAMS += tests/longruns/resume
TESTS += tests/longruns/resume tests/ensemble/code.sh tests/ensemble/ranks.sh
EXTRA_DIST += tests/ensemble/code.sh tests/ensemble/ranks.sh tests/ensemble/version-1.ck \
	tests/ensemble/version-1-edges.ck tests/ensemble/version-1-rare.ck \
	tests/ensemble/version-1-rounded.ck
tests_longruns_resume_SOURCES = $(dice_sources) tests/support/folder.c tests/support/messages.c \
	tests/ensemble/resume.c
tests_longruns_resume_LDADD = lib/libumpool.la tests/support/libcases.la -lm
tests_longruns_resume_LDFLAGS = -no-install '-Wl,-rpath,$$ORIGIN/../../lib/.libs'

if HAVE_MPI
check_PROGRAMS += tests/longruns/ranks
tests_longruns_ranks_SOURCES = $(dice_sources) tests/ensemble/ranks.c
tests_longruns_ranks_LDADD = $(MPI_LIBS) tests/support/libcases.la -lm
tests_longruns_ranks_LDFLAGS = $(tests_longruns_resume_LDFLAGS)
if HAVE_CUDA
tests_longruns_ranks_LDADD += mpi/mpi.lo tests/fake_cuda/libumpool-double.la
else
tests_longruns_ranks_LDADD += lib/libumpool-mpi.la lib/libumpool.la
endif
endif
