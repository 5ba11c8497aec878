## Orders, and the algorithms over them.
lib_libcore_la_SOURCES += lib/algo/along.c lib/algo/arrays.c lib/algo/arrays_steps.h \
	lib/algo/bytes.h lib/algo/compact.c lib/algo/compact_steps.h lib/algo/damage.c lib/algo/damage.h \
	lib/algo/elements.h lib/algo/find.c lib/algo/find_steps.h lib/algo/freshness.c \
	lib/algo/freshness.h lib/algo/freshness_steps.h lib/algo/group.c lib/algo/group_steps.h \
	lib/algo/heads.h lib/algo/histogram.c lib/algo/histogram.h lib/algo/invert.c lib/algo/invert.h \
	lib/algo/invert_steps.h lib/algo/number.h lib/algo/operations.h lib/algo/order.c \
	lib/algo/order.h lib/algo/partition.c lib/algo/partition_steps.h lib/algo/parts.c \
	lib/algo/parts.h lib/algo/predicate.c lib/algo/predicate.h lib/algo/radix.c lib/algo/radix.h \
	lib/algo/rank.c lib/algo/rank.h lib/algo/rank_steps.h lib/algo/scan.c lib/algo/scan_steps.h \
	lib/algo/sort.c lib/algo/sort_steps.h lib/algo/task.c lib/algo/task.h lib/algo/weave.c \
	lib/algo/weave.h lib/algo/weave_steps.h
if HAVE_CUDA
lib_libumpool_la_SOURCES += lib/algo/histogram_kernel.cu lib/algo/radix_kernel.cu \
	lib/algo/rank_kernels.cu lib/algo/relink_kernels.cu lib/algo/scan_kernels.cu
endif
