## Ensembles.
pkginclude_HEADERS += include/umpool/ensemble.h include/umpool/random.h include/umpool/trial.h
detail_HEADERS += include/umpool/detail/batch.h include/umpool/detail/reals.h \
	include/umpool/detail/tally.h \
	include/umpool/detail/trials.cuh include/umpool/detail/trials.h
lib_libcore_la_SOURCES += lib/ensemble/edges.c lib/ensemble/edges.h \
	lib/ensemble/engine.c lib/ensemble/engine.h \
	lib/ensemble/ensemble.c lib/ensemble/ensemble.h lib/ensemble/near.c lib/ensemble/near.h \
	lib/ensemble/on_cpu.c lib/ensemble/on_gpu.c lib/ensemble/replay.c lib/ensemble/results.c \
	lib/ensemble/rules.c lib/ensemble/rules.h lib/ensemble/sides.h \
	lib/ensemble/totals.c lib/ensemble/totals.h lib/ensemble/write.c

lib_libcore_la_SOURCES += lib/ensemble/run.c
