## Pool files. version-1.pools is what the first release wrote: never write it again.

check_PROGRAMS += tests/saving/files
TESTS += tests/saving/files
tests_saving_files_SOURCES = $(public_test_sources) tests/support/folder.c tests/support/folder.h \
	tests/save/files.c tests/save/suite.h tests/save/refusals.c tests/save/kills.c \
	tests/save/sample.c tests/save/sample.h tools/census.c
tests_saving_files_LDADD = tools/libtext.la $(public_test_libs)
tests_saving_files_LDFLAGS = $(PROGRAM_LDFLAGS)

check_PROGRAMS += tests/save/knots
tests_save_knots_LDADD = lib/libumpool.la
tests_save_knots_LDFLAGS = $(PROGRAM_LDFLAGS)

EXTRA_DIST += tests/save/version-1.pools
