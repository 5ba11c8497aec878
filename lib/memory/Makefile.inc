## Buffers, and the three back ends under them.
lib_libcore_la_SOURCES += lib/memory/backend.h lib/memory/choose.c lib/memory/host.c \
	lib/memory/managed.c lib/memory/mirror.c lib/memory/registry.c lib/memory/registry.h \
	lib/memory/report.c lib/memory/report.h lib/memory/runtime.c lib/memory/runtime.h
