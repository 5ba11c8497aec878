## What a program needs to move from raw pointers to pools.
pkginclude_HEADERS += include/umpool/allocator.hpp include/umpool/pointers.h include/umpool/queue.h
lib_libcore_la_SOURCES += lib/pointers/export.c lib/pointers/gather.c lib/pointers/import.c \
	lib/pointers/import.h lib/pointers/walk.c lib/pointers/walk.h

include tests/pointers/Makefile.inc
