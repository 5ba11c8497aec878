## Long runs, in one process and on several ranks.

check_PROGRAMS += tests/longruns/parts
TESTS += tests/longruns/parts
tests_longruns_parts_SOURCES = tests/support/check.c tests/longruns/parts.c
tests_longruns_parts_LDADD = $(unit_libs)
