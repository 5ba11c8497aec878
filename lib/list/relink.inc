## Predicates, and the algorithms that relink or move nodes.
pkginclude_HEADERS += include/umpool/compact.h include/umpool/predicate.h include/umpool/relink.h
lib_libcore_la_SOURCES += lib/launch/radix.c lib/launch/radix.h \
	lib/list/compact.c lib/list/compact_steps.h lib/pool/declared.c lib/pool/declared.h \
	lib/list/group.c lib/list/group_steps.h lib/list/partition.c lib/list/partition_steps.h \
	lib/list/predicate.c lib/list/predicate.h lib/list/sort.c lib/list/sort_steps.h \
	lib/list/weave.c lib/list/weave.h lib/list/weave_steps.h
if HAVE_CUDA
lib_libumpool_la_SOURCES += lib/launch/radix_kernel.cu lib/list/relink_kernels.cu
endif
