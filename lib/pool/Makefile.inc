## Slots, nodes and lists.
lib_libcore_la_SOURCES += lib/pool/accesses.c lib/pool/accesses.h lib/pool/acquire.c \
	lib/pool/acquire.h lib/pool/acquire_device.c lib/pool/acquire_host.c lib/pool/buffer.c \
	lib/pool/buffer.h lib/pool/check.c lib/pool/check.h lib/pool/declared.c lib/pool/declared.h \
	lib/pool/fork.c lib/pool/fork.h lib/pool/hazards.c lib/pool/hazards.h lib/pool/info.c \
	lib/pool/layout.c lib/pool/layout.h lib/pool/links.c lib/pool/loss.c lib/pool/loss.h \
	lib/pool/nodes.c lib/pool/pace.c lib/pool/pace.h lib/pool/pool.c lib/pool/pool.h lib/pool/room.c \
	lib/pool/room.h lib/pool/route.c lib/pool/route.h lib/pool/scratch.c lib/pool/scratch.h \
	lib/pool/shadow.c lib/pool/shadow.h lib/pool/sides.h lib/pool/single.c lib/pool/slots.c \
	lib/pool/slots.h lib/pool/supply.c lib/pool/supply.h lib/pool/travel.c lib/pool/travel.h
