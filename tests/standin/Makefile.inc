## The library over the cudart double.
if HAVE_CUDA
check_LTLIBRARIES += tests/standin/libumpool-double.la
tests_standin_libumpool_double_la_SOURCES = tests/standin/enqueue.c tests/standin/trials.c
tests_standin_libumpool_double_la_LIBADD = lib/libcore.la tests/double/libdouble.la
endif
