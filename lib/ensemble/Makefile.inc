## Ensembles and long runs.
lib_libcore_la_SOURCES += lib/ensemble/api.c lib/ensemble/checkpoint.c lib/ensemble/engine.c \
	lib/ensemble/ensemble.h lib/ensemble/progress.c lib/ensemble/ranks.c lib/ensemble/scheduler.c \
	lib/ensemble/scheduler.h lib/ensemble/session.c lib/ensemble/session.h lib/ensemble/snapshot.c \
	lib/ensemble/snapshot.h lib/ensemble/tallies.c lib/ensemble/tallies.h lib/ensemble/write.c
