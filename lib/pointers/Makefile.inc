## Lists of raw pointers.
lib_libcore_la_SOURCES += lib/pointers/import.c lib/pointers/walk.c lib/pointers/walk.h
