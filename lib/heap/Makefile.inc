## The heap.
lib_libcore_la_SOURCES += lib/heap/areas.c lib/heap/areas.h lib/heap/caches.c lib/heap/caches.h \
	lib/heap/classes.h lib/heap/cuda_habits.c lib/heap/heap_row.c lib/heap/heap_row.h \
	lib/heap/imports.c lib/heap/imports.h lib/heap/in_flight.c lib/heap/in_flight.h \
	lib/heap/lifetime.c lib/heap/lifetime.h lib/heap/malloc.c lib/heap/map.c lib/heap/map.h \
	lib/heap/regions.c lib/heap/regions.h lib/heap/runs.c lib/heap/runs.h lib/heap/site.c \
	lib/heap/site.h lib/heap/slabs.c lib/heap/slabs.h lib/heap/steering.c lib/heap/steering.h \
	lib/heap/tract.c lib/heap/tract.h lib/heap/tracts.h lib/heap/watch.c lib/heap/watch.h
