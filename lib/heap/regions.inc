## Where the heap's memory comes from, and how it follows a program's launches.
lib_libcore_la_SOURCES += \
	lib/heap/cuda_habits.c lib/heap/heap_row.c lib/heap/heap_row.h lib/heap/imports.c \
	lib/heap/imports.h lib/heap/in_flight.c lib/heap/in_flight.h \
	lib/heap/lifetime.c lib/heap/lifetime.h lib/heap/regions.c \
	lib/heap/regions.h lib/heap/site.c lib/heap/site.h lib/heap/steering.c lib/heap/steering.h \
	lib/heap/tract.c lib/heap/tract.h lib/heap/tracts.h
noinst_HEADERS += include/umpool/detail/hooks.h
