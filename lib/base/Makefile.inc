## Messages, options, text and files.
lib_libcore_la_SOURCES += lib/base/atomic_file.c lib/base/atomic_file.h lib/base/effort.c \
	lib/base/effort.h lib/base/hash.c lib/base/hash.h lib/base/lock_file.c lib/base/lock_file.h \
	lib/base/log.c lib/base/log.h lib/base/options.c lib/base/options.h lib/base/text.c \
	lib/base/text.h lib/base/trace.c lib/base/trace.h lib/base/util.h lib/base/words.h
