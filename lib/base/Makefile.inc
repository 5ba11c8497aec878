## Messages, options, text and files.
lib_libcore_la_SOURCES += lib/base/bytes.c lib/base/bytes.h lib/base/file.c lib/base/file.h \
	lib/base/json.c lib/base/json.h lib/base/log.c lib/base/log.h lib/base/options.c \
	lib/base/options.h lib/base/text.c lib/base/text.h lib/base/trace.c lib/base/trace.h \
	lib/base/util.h
