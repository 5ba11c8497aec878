## Tests of <umpool/pointers.h>, <umpool/queue.h> and <umpool/allocator.hpp>.

pointer_shapes = $(public_test_sources) tests/pointers/suite.h tests/pointers/shapes.c \
	tests/pointers/shapes.h
pointer_programs = tests/pointers-reading tests/pointers-copying tests/pointers-queue

check_PROGRAMS += $(pointer_programs)
TESTS += $(pointer_programs) tests/pointers/languages.sh
EXTRA_DIST += tests/pointers/languages.sh tests/pointers/allocator.cpp

tests_pointers_reading_SOURCES = $(pointer_shapes) tests/pointers/reading.c
tests_pointers_reading_LDADD = $(public_test_libs)
tests_pointers_reading_LDFLAGS = $(PROGRAM_LDFLAGS)

tests_pointers_copying_SOURCES = $(pointer_shapes) tests/pointers/copying.c
tests_pointers_copying_LDADD = $(public_test_libs)
tests_pointers_copying_LDFLAGS = $(PROGRAM_LDFLAGS)

tests_pointers_queue_SOURCES = $(public_test_sources) tests/pointers/queue.c \
	tests/pointers/queue_model.c tests/pointers/queue_model.h tests/pointers/queue_ops.h
tests_pointers_queue_LDADD = $(public_test_libs)
tests_pointers_queue_LDFLAGS = $(PROGRAM_LDFLAGS)

if HAVE_CUDA
check_PROGRAMS += tests/gpu-containers
TESTS += tests/gpu-containers
tests_gpu_containers_SOURCES = tests/support/check.c tests/pointers/containers.cu
tests_gpu_containers_LDADD = $(public_test_libs) $(CUDART_LIBS) -lstdc++
tests_gpu_containers_LDFLAGS = $(PROGRAM_LDFLAGS)
endif
