lib_libcore_la_SOURCES += policies/auto.c policies/demand.c policies/policies.h \
	policies/prefetch.c policies/read_mostly.c policies/resident.c policies/stream.c \
	policies/zero_copy.c
