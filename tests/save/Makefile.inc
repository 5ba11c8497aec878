## Pool files. version-1.pools is what the first release wrote: never write it again.

check_PROGRAMS += tests/saving/files
TESTS += tests/saving/files
tests_saving_files_SOURCES = $(public_test_sources) tests/support/folder.c tests/support/folder.h \
	tests/saving/files.c tests/saving/cases.h tests/saving/refusals.c tests/saving/kills.c \
	tests/saving/sample.c tests/saving/sample.h tools/census.c
tests_saving_files_LDADD = tools/libtext.la $(public_test_libs)
tests_saving_files_LDFLAGS = $(PROGRAM_LDFLAGS)

check_PROGRAMS += tests/saving/knots
tests_saving_knots_LDADD = lib/libumpool.la
tests_saving_knots_LDFLAGS = $(PROGRAM_LDFLAGS)

TESTS += tests/tools/inspect.sh
EXTRA_DIST += tests/tools/inspect.sh tests/saving/version-1.pools
