/*
 * Linked into the user's program just ahead of the libraries. Many makefiles put their flags before
 * the objects, where --as-needed would drop libraries that nothing had asked for yet. The .pc file
 * cannot say --no-as-needed: nvcc rejects -Wl, and pkg-config keeps only one -Xlinker.
 */
#include "legacy/family.h"

__attribute__((used)) static const struct {
    void *(*from_libumpool)(size_t);
    void (*from_legacy)(void *);
} anchor = { ump_malloc, ump_legacy_free };
