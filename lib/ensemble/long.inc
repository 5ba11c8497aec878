## Long runs: checkpoints, progress and signals.
lib_libcore_la_SOURCES += lib/ensemble/bar.c lib/ensemble/bar.h \
	lib/ensemble/ranges.c lib/ensemble/ranges.h \
	lib/platform/placement.c lib/platform/placement.h
