## The model test, on the conformance suite's runner. history.c says how to run it for long.

model_sources = $(public_test_sources) tests/support/folder.c tests/conformance/suite.c \
	tests/model/beads.h tests/model/history.c tests/model/plain.c tests/model/plain.h \
	tests/model/steps.c tests/model/steps.h

check_PROGRAMS += tests/model-real
TESTS += tests/model-real
tests_model_real_SOURCES = $(model_sources) tests/conformance/machine_real.c
tests_model_real_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
tests_model_real_LDADD = tests/model/beads_kernels.nv.o $(public_test_libs) $(CUDART_LIBS)

check_PROGRAMS += tests/model-double
TESTS += tests/model-double
tests_model_double_SOURCES = $(model_sources) tests/model/beads_kernels.c tests/model/profiles.c \
	tests/conformance/machine_double.c
tests_model_double_LDADD = tests/standin/libumpool-double.la $(CMOCKA_LIBS)
tests_model_double_LDFLAGS = -no-install
else
tests_model_real_SOURCES += tests/model/beads_kernels.c
tests_model_real_LDADD = $(public_test_libs)
endif
