## Orders, and what the list algorithms share.
pkginclude_HEADERS += include/umpool/along.h include/umpool/order.h
lib_libcore_la_SOURCES += lib/list/along.c lib/list/damage.c lib/list/damage.h \
	lib/list/freshness.c lib/list/freshness.h lib/list/freshness_steps.h lib/list/heads.h \
	lib/list/invert.c lib/list/invert.h lib/list/invert_steps.h \
	lib/list/order.c lib/list/order.h lib/list/rank.c lib/list/rank.h lib/list/rank_steps.h \
	lib/list/task.c lib/list/task.h
if HAVE_CUDA
lib_libumpool_la_SOURCES += lib/list/rank_kernels.cu
endif
