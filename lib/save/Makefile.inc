## Pool files.
lib_libcore_la_SOURCES += lib/save/archive.c lib/save/archive.h lib/save/items.c \
	lib/save/items.h lib/save/load.c lib/save/save.c
