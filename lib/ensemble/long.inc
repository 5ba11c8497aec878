## Long runs: checkpoints, progress, signals, and what ranks say to each other.
pkginclude_HEADERS += include/umpool/run.h
detail_HEADERS += include/umpool/detail/peers.h
lib_libcore_la_SOURCES += lib/ensemble/bar.c lib/ensemble/bar.h \
	lib/ensemble/checkpoint.c lib/ensemble/checkpoint.h lib/ensemble/follow.c \
	lib/ensemble/identity.c lib/ensemble/identity.h lib/ensemble/lead.c \
	lib/ensemble/ledger.c lib/ensemble/ledger.h lib/ensemble/meter.c lib/ensemble/meter.h \
	lib/ensemble/outcome.c lib/ensemble/outcome.h lib/ensemble/post.c lib/ensemble/post.h \
	lib/ensemble/ranges.c lib/ensemble/ranges.h lib/ensemble/ranks.c lib/ensemble/ranks.h \
	lib/ensemble/session.c lib/ensemble/session.h lib/ensemble/snapshot.c lib/ensemble/snapshot.h \
	lib/platform/claim.c lib/platform/claim.h lib/platform/hash.c lib/platform/hash.h \
	lib/platform/image.c lib/platform/image.h lib/platform/placement.c lib/platform/placement.h \
	lib/platform/signals.c lib/platform/signals.h
