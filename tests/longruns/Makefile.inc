## Long runs, in one process and on several ranks.

check_PROGRAMS += tests/longruns/parts
TESTS += tests/longruns/parts
tests_longruns_parts_SOURCES = tests/support/check.c tests/longruns/parts.c
tests_longruns_parts_LDADD = $(unit_libs)

dice_sources = tests/support/check.c tests/longruns/dice.c tests/longruns/dice.h

check_PROGRAMS += tests/longruns/resume
TESTS += tests/longruns/resume tests/longruns/code.sh tests/longruns/ranks.sh
EXTRA_DIST += tests/longruns/code.sh tests/longruns/ranks.sh tests/longruns/version-1.ck \
	tests/longruns/version-1-edges.ck tests/longruns/version-1-rare.ck \
	tests/longruns/version-1-rounded.ck
tests_longruns_resume_SOURCES = $(dice_sources) tests/support/folder.c tests/unit/messages.c \
	tests/longruns/resume.c
tests_longruns_resume_LDADD = lib/libumpool.la $(CMOCKA_LIBS) -lm
tests_longruns_resume_LDFLAGS = -no-install '-Wl,-rpath,$$ORIGIN/../../lib/.libs'

if HAVE_MPI
check_PROGRAMS += tests/longruns/ranks
tests_longruns_ranks_SOURCES = $(dice_sources) tests/longruns/ranks.c
tests_longruns_ranks_LDADD = $(MPI_LIBS) $(CMOCKA_LIBS) -lm
tests_longruns_ranks_LDFLAGS = $(tests_longruns_resume_LDFLAGS)
if HAVE_CUDA
tests_longruns_ranks_LDADD += mpi/mpi.lo tests/standin/libumpool-double.la
else
tests_longruns_ranks_LDADD += lib/libumpool-mpi.la lib/libumpool.la
endif
endif
