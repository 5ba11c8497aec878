## Lists of raw pointers.
lib_libcore_la_SOURCES += lib/pointers/export.c lib/pointers/gather.c lib/pointers/import.c \
	lib/pointers/import.h lib/pointers/walk.c lib/pointers/walk.h
