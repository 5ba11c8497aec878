## Ensembles and long runs.
lib_libcore_la_SOURCES += lib/ensemble/bar.c lib/ensemble/bar.h lib/ensemble/checkpoint.c \
	lib/ensemble/checkpoint.h lib/ensemble/edges.c lib/ensemble/edges.h lib/ensemble/engine.c \
	lib/ensemble/engine.h lib/ensemble/ensemble.c lib/ensemble/ensemble.h lib/ensemble/follow.c \
	lib/ensemble/identity.c lib/ensemble/identity.h lib/ensemble/lead.c lib/ensemble/ledger.c \
	lib/ensemble/ledger.h lib/ensemble/meter.c lib/ensemble/meter.h lib/ensemble/near.c \
	lib/ensemble/near.h lib/ensemble/on_cpu.c lib/ensemble/on_gpu.c lib/ensemble/outcome.c \
	lib/ensemble/outcome.h lib/ensemble/post.c lib/ensemble/post.h lib/ensemble/ranges.c \
	lib/ensemble/ranges.h lib/ensemble/ranks.c lib/ensemble/ranks.h lib/ensemble/replay.c \
	lib/ensemble/results.c lib/ensemble/rules.c lib/ensemble/rules.h lib/ensemble/run.c \
	lib/ensemble/session.c lib/ensemble/session.h lib/ensemble/sides.h lib/ensemble/snapshot.c \
	lib/ensemble/snapshot.h lib/ensemble/totals.c lib/ensemble/totals.h lib/ensemble/write.c
