## Slots, nodes and lists.
lib_libcore_la_SOURCES += lib/pool/acquire.c lib/pool/check.c lib/pool/create.c \
	lib/pool/free_list.c lib/pool/links.c lib/pool/lists.c lib/pool/logs.c lib/pool/nodes.c \
	lib/pool/pool.h lib/pool/slots.c lib/pool/slots.h
