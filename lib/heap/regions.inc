lib_libcore_la_SOURCES += lib/heap/regions.c lib/heap/regions.h
