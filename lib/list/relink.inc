## Predicates, and the algorithms that relink or move nodes.
pkginclude_HEADERS += include/umpool/predicate.h
lib_libcore_la_SOURCES += lib/list/predicate.c lib/list/predicate.h
