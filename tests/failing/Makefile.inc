## Every CUDA call, kernel, mmap and allocation of each workload fails in turn. See main.c.
if HAVE_CUDA
check_PROGRAMS += tests/failing/in-turn
TESTS += tests/failing/in-turn
tests_failing_in_turn_SOURCES = $(dice_sources) tests/support/folder.c \
	tests/failing/faults.c tests/failing/faults.h tests/failing/run.c tests/failing/run.h \
	tests/failing/kernels.c tests/failing/kernels.h tests/failing/workloads.h \
	tests/failing/files.c tests/failing/lists.c tests/failing/pointers.c tests/failing/pools.c \
	tests/failing/main.c
tests_failing_in_turn_LDADD = tests/standin/libumpool-double.la $(CMOCKA_LIBS)
tests_failing_in_turn_LDFLAGS = -no-install \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=realloc,--wrap=reallocarray \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=asprintf,--wrap=free \
	-Wl,--wrap=fopen,--wrap=open_memstream,--wrap=fclose,--wrap=fsync,--wrap=mmap,--wrap=munmap
endif
