## Fuzz targets. `make check` replays their seeds; fuzz.sh puts libFuzzer in place of FUZZ_MAIN.

FUZZ_MAIN = tests/fuzz/libreplay.la
check_LTLIBRARIES += tests/fuzz/libreplay.la
tests_fuzz_libreplay_la_SOURCES = tests/fuzz/replay.c

fuzz_support = tests/fuzz/target.c tests/fuzz/target.h
## Targets call the library's inner functions too, so they link its parts.
if HAVE_CUDA
fuzz_libs = $(FUZZ_MAIN) tests/standin/libumpool-double.la
else
fuzz_libs = $(FUZZ_MAIN) lib/cuda/enqueue.lo lib/libcore.la
endif

check_PROGRAMS += tests/fuzz/checkpoint tests/fuzz/edges tests/fuzz/options tests/fuzz/pools
TESTS += tests/fuzz/seeds.sh
EXTRA_DIST += tests/fuzz/fuzz.sh tests/fuzz/seeds.sh tests/fuzz/seeds

tests_fuzz_checkpoint_SOURCES = $(fuzz_support) $(dice_sources) tests/fuzz/checkpoint.c
tests_fuzz_checkpoint_LDADD = $(fuzz_libs) $(CMOCKA_LIBS)

tests_fuzz_edges_SOURCES = $(fuzz_support) examples/edge_file.c examples/edge_list.c \
	tests/fuzz/edges.c
tests_fuzz_edges_LDADD = $(fuzz_libs)
tests_fuzz_edges_LDFLAGS = -Wl,--wrap=errx,--wrap=warnx,--wrap=reallocarray

tests_fuzz_options_SOURCES = $(fuzz_support) tests/fuzz/options.c
tests_fuzz_options_LDADD = $(fuzz_libs)

tests_fuzz_pools_SOURCES = $(fuzz_support) tools/census.c tools/inspect_dot.c \
	tools/inspect_report.c tools/json.c tests/fuzz/pools.c
tests_fuzz_pools_LDADD = $(fuzz_libs)
