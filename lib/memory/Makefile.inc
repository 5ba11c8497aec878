## Buffers, and the three back ends under them.
lib_libcore_la_SOURCES += lib/memory/backend.h lib/memory/budget.c lib/memory/buffer.h \
	lib/memory/choose.c lib/memory/direct.c lib/memory/fork.c lib/memory/guard.c \
	lib/memory/hazards.c lib/memory/host.c lib/memory/host_access.c lib/memory/info.c \
	lib/memory/instance.c lib/memory/internal.h lib/memory/lifecycle.c lib/memory/loss.c \
	lib/memory/managed.c lib/memory/mirror.c lib/memory/registry.c lib/memory/registry.h \
	lib/memory/report.c lib/memory/residency.c lib/memory/route.c lib/memory/runtime.h \
	lib/memory/stream.c lib/memory/timing.c lib/memory/transfer.c
