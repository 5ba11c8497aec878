## The benchmark's trials group.
bench_trials_sources = bench/groups/trials.c bench/trials_bare.h bench/trials_kernels.h

if HAVE_CUDA
bench_umpool_bench_SOURCES += $(bench_trials_sources) bench/trials_bare.cu
bench_umpool_bench_LDADD += bench/trials_kernels.nv.o examples/trials_kernels.nv.o -lm
bench_umpool_bench_double_SOURCES += $(bench_trials_sources) bench/trials_bare_double.c \
	bench/trials_kernels.c examples/trials_kernels.c
endif
