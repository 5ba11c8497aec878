lib_libcore_la_SOURCES += \
	lib/heap/areas.c lib/heap/areas.h lib/heap/caches.c lib/heap/caches.h lib/heap/classes.h \
	lib/heap/malloc.c lib/heap/map.c lib/heap/map.h lib/heap/runs.c lib/heap/runs.h \
	lib/heap/slabs.c lib/heap/slabs.h lib/heap/watch.c lib/heap/watch.h
