## What the test programs share. Each program takes [PATTERN [SKIP-PATTERN]].
## Programs are not named after their folders, which hold their objects in the build tree.

## Tests run side by side, and OpenMP threads that spin on a busy machine make them 10 times slower.
AM_TESTS_ENVIRONMENT += export OMP_WAIT_POLICY=passive;

check_LTLIBRARIES += tests/support/libcases.la
tests_support_libcases_la_SOURCES = tests/support/cases.c tests/support/cases.h
tests_support_libcases_la_LIBADD = $(CMOCKA_LIBS)

public_test_sources = tests/support/check.c tests/support/check.h tests/support/fixture.c \
	tests/support/fixture.h tests/support/lists.c tests/support/lists.h tests/support/random.h \
	tests/support/sanitized.h tests/support/threads.c tests/support/threads.h
public_test_libs = lib/libumpool.la tests/support/libcases.la

unit_support = tests/support/check.c tests/support/check.h tests/support/messages.c tests/support/messages.h
unit_libs = lib/libcore.la tests/support/libcases.la

EXTRA_DIST += tests/support/tap.sh

## Fuzz targets. `make check` replays their seeds; fuzz.sh puts libFuzzer in place of FUZZ_MAIN.

FUZZ_MAIN = tests/fuzz/libreplay.la
check_LTLIBRARIES += tests/fuzz/libreplay.la
tests_fuzz_libreplay_la_SOURCES = tests/support/fuzz/replay.c

fuzz_support = tests/support/fuzz/target.c tests/support/fuzz/target.h
## Targets call the library's inner functions too, so they link its parts.
if HAVE_CUDA
fuzz_libs = $(FUZZ_MAIN) tests/fake_cuda/libumpool-double.la
else
fuzz_libs = $(FUZZ_MAIN) lib/cuda/enqueue.lo lib/libcore.la
endif

TESTS += tests/support/fuzz/replay.sh
EXTRA_DIST += tests/support/fuzz/fuzz.sh tests/support/fuzz/replay.sh tests/support/fuzz/seeds
