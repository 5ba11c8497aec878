## The algorithms that follow an order and change no link.
pkginclude_HEADERS += include/umpool/arrays.h include/umpool/operator.h include/umpool/scan.h
detail_HEADERS += include/umpool/detail/tiles.cuh include/umpool/detail/tiles.h
lib_libcore_la_SOURCES += lib/list/arrays.c lib/list/arrays_steps.h \
	lib/list/bytes.h lib/list/find.c lib/list/find_steps.h \
	lib/list/histogram.c lib/list/histogram.h lib/list/number.h lib/list/operations.h \
	lib/list/elements.h lib/list/parts.c lib/list/parts.h lib/list/scan.c lib/list/scan_steps.h
if HAVE_CUDA
lib_libumpool_la_SOURCES += lib/list/histogram_kernel.cu lib/list/scan_kernels.cu
endif
