## Pool files. The umpool command has its own copy of the reader, which is not exported.
archive_sources = lib/save/archive.c lib/save/archive.h lib/save/format.h lib/save/table.c \
	lib/save/table.h lib/platform/words.h

pkginclude_HEADERS += include/umpool/save.h
lib_libcore_la_SOURCES += $(archive_sources) lib/save/items.c lib/save/items.h lib/save/load.c \
	lib/save/save.c
