## Pages, threads, NUMA, fork and exit.
lib_libcore_la_SOURCES += lib/os/image.c lib/os/numa.c lib/os/numa.h lib/os/pages.c \
	lib/os/pages.h lib/os/process.c lib/os/process.h lib/os/sanitizer.c lib/os/sanitizer.h \
	lib/os/threads.c lib/os/threads.h
