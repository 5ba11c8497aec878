## Orders, scans and relinking: cases of the conformance suite, whose programs tests/launch builds.

conformance_sources += tests/algo/columns.c tests/algo/compaction.c tests/algo/edits.h \
	tests/algo/forest.c tests/algo/forest.h tests/algo/leaves.c tests/algo/orders.c \
	tests/algo/relinks.c tests/algo/relinks.h tests/algo/scans.c tests/algo/scans.h \
	tests/algo/searches.c tests/algo/staleness.c
conformance_kernels += tests/algo/edits_kernels.c tests/algo/forest_kernels.c \
	tests/algo/relinks_kernels.c tests/algo/scans_kernels.c
conformance_nv_objects += tests/algo/edits_kernels.nv.o tests/algo/forest_kernels.nv.o \
	tests/algo/relinks_kernels.nv.o tests/algo/scans_kernels.nv.o
