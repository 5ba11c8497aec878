check_PROGRAMS += tests/heap-allocator
TESTS += tests/heap-allocator
tests_heap_allocator_SOURCES = $(public_test_sources) tests/heap/blocks.c tests/heap/main.c \
	tests/heap/memory.c tests/heap/suite.h tests/heap/threads.c
tests_heap_allocator_LDADD = $(public_test_libs)
tests_heap_allocator_LDFLAGS = $(PROGRAM_LDFLAGS)
