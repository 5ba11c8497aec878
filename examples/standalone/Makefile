# The zones example as a project of its own, built against an installed umpool.
vpath %.c ..

UMP_KERNELS = zones_kernels.c
include $(shell pkg-config --print-errors --variable=makefile umpool)
CFLAGS += -O2 $(UMP_CFLAGS)

zones: zones.o zones_kernels.o
	$(CC) $(LDFLAGS) $^ $(UMP_LIBS) -o $@

.PHONY: clean
clean:
	rm -f zones *.o *.d
