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

/*
 * Old programs use this name for a vector or a vertex. An alias would capture those calls, whereas
 * this gives way to the program's own definition. Hidden, so that libraries keep libc's.
 */
__attribute__((weak, visibility("hidden"))) void *valloc(size_t size);

void *valloc(size_t size)
{
    return ump_legacy_valloc(size);
}
