lib_libcore_la_SOURCES += \
	lib/heap/areas.c lib/heap/areas.h lib/heap/caches.c lib/heap/caches.h lib/heap/classes.h \
	lib/heap/malloc.c lib/heap/map.c lib/heap/map.h lib/heap/runs.c lib/heap/runs.h \
	lib/heap/slabs.c lib/heap/slabs.h lib/heap/watch.c lib/heap/watch.h

check_PROGRAMS += tests/heap-allocator
TESTS += tests/heap-allocator
tests_heap_allocator_SOURCES = $(public_test_sources) tests/heap/blocks.c tests/heap/main.c \
	tests/heap/memory.c tests/heap/suite.h tests/heap/threads.c
tests_heap_allocator_LDADD = $(public_test_libs)
tests_heap_allocator_LDFLAGS = $(PROGRAM_LDFLAGS)
