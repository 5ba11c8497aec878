## The library over the cudart double: the calls that it makes, and machines that are not at hand.
## The program takes [PATTERN [SKIP-PATTERN]].

EXTRA_DIST += tests/ondouble/two-sockets.xml

if HAVE_CUDA
check_PROGRAMS += tests/on-double
TESTS += tests/on-double
tests_on_double_SOURCES = $(unit_support) tests/support/fixture.c tests/support/fixture.h \
	tests/ondouble/rig.c tests/ondouble/rig.h tests/ondouble/cells.c \
	tests/ondouble/kernels.c tests/ondouble/kernels.h tests/ondouble/json.c tests/ondouble/json.h \
	tests/ondouble/patterns.c tests/ondouble/manners.c tests/ondouble/pressure.c \
	tests/ondouble/platforms.c tests/ondouble/numa.c tests/ondouble/faults.c \
	tests/ondouble/saving.c tests/support/folder.c \
	tests/ondouble/brackets.c tests/ondouble/seeing.c
tests_on_double_LDADD = tests/standin/libumpool-double.la $(CMOCKA_LIBS)
tests_on_double_LDFLAGS = -no-install
endif

## For .ci/mutate-managed: builds $(MUTANT) with $(MUTANT).c in place of managed.c, which the
## linker then leaves in its archive.
.PHONY: managed-mutant
managed-mutant: tests/on-double$(EXEEXT)
	$(COMPILE) -w $(LDFLAGS) -o '$(MUTANT)' '$(MUTANT).c' $(tests_on_double_OBJECTS) \
		tests/standin/.libs/libumpool-double.a $(CMOCKA_LIBS) $(HWLOC_LIBS) -lm $(LIBS)
