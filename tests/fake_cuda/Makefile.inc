## The strict test double of cudart, and its own tests.

EXTRA_DIST += tests/double/README.md

if HAVE_CUDA
check_LTLIBRARIES += tests/double/libdouble.la tests/double/check/libsupport.la
tests_double_libdouble_la_SOURCES = \
	tests/double/double.h tests/double/internal.h \
	tests/double/alloc.c tests/double/batch.c tests/double/capture.c tests/double/config.c \
	tests/double/copy.c tests/double/device.c tests/double/errors.c tests/double/fault.c \
	tests/double/handles.c tests/double/hints.c tests/double/hostmem.c tests/double/kernel.c \
	tests/double/pages.c tests/double/queue.c tests/double/region.c tests/double/report.c \
	tests/double/state.c tests/double/stream.c tests/double/vmm.c

tests_double_check_libsupport_la_SOURCES = tests/double/check/support.c tests/double/check/support.h
tests_double_check_libsupport_la_LIBADD = tests/double/libdouble.la $(CMOCKA_LIBS)

double_tests = tests/double/check/memory tests/double/check/runtime tests/double/check/streams \
	tests/double/check/virtual
if HAVE_MANAGED
double_tests += tests/double/check/hints tests/double/check/paging
endif
check_PROGRAMS += $(double_tests)
TESTS += $(double_tests)

tests_double_check_hints_LDADD = tests/double/check/libsupport.la
tests_double_check_memory_LDADD = tests/double/check/libsupport.la
tests_double_check_paging_LDADD = tests/double/check/libsupport.la
tests_double_check_runtime_LDADD = tests/double/check/libsupport.la
tests_double_check_streams_LDADD = tests/double/check/libsupport.la
tests_double_check_virtual_LDADD = tests/double/check/libsupport.la
endif
