#include "heap/imports.h"

#include "base/util.h"
#include <link.h>
#include <string.h>

struct tables {
    const ElfW(Sym) * symbols;
    const char *names;
};

static uintptr_t value_of(const ElfW(Dyn) * dynamic, long tag)
{
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return dynamic->d_un.d_val;
    return 0;
}

/* The loader has added the base already, except where the dynamic section is read-only. */
static const void *address_of(const ElfW(Dyn) * dynamic, long tag, uintptr_t base)
{
    uintptr_t value = value_of(dynamic, tag);

    return (const void *)(value && value < base ? value + base : value);
}

/* Relocations name every import that is used. The symbol table has no length to search it by. */
static bool names_fork(const struct tables *tables, const ElfW(Rela) * entries, size_t bytes)
{
    static const char *const forks[] = { "fork", "_Fork", "daemon", "forkpty" };

    for (size_t i = 0; entries && i < bytes / sizeof *entries; i++) {
        size_t symbol = ELF64_R_SYM(entries[i].r_info);

        for (size_t k = 0; symbol && k < UMP_COUNT(forks); k++)
            if (!strcmp(tables->names + tables->symbols[symbol].st_name, forks[k]))
                return true;
    }
    return false;
}

/* The executable comes first, so this ends the walk: with 2 if it can fork, else 1. */
static int search(struct dl_phdr_info *object, size_t size, void *unused)
{
    uintptr_t base = object->dlpi_addr;
    const ElfW(Dyn) *dynamic = NULL;

    (void)size;
    (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = (const void *)(base + object->dlpi_phdr[i].p_vaddr);
    if (!dynamic)
        return 2; /* a static program may hold anything */

    const struct tables tables = { address_of(dynamic, DT_SYMTAB, base),
                                   address_of(dynamic, DT_STRTAB, base) };

    if (!tables.symbols || !tables.names)
        return 2;
    return 1 +
           (names_fork(&tables, address_of(dynamic, DT_JMPREL, base),
                       value_of(dynamic, DT_PLTRELSZ)) ||
            names_fork(&tables, address_of(dynamic, DT_RELA, base), value_of(dynamic, DT_RELASZ)));
}

bool ump_program_can_fork(void)
{
    return dl_iterate_phdr(search, NULL) == 2;
}
