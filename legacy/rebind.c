/*
 * libc grows and frees blocks that it is given, as getline does. It reaches interpose.c only if
 * this library comes first in the process, which it does not in a plug-in, or behind a sanitizer or
 * another allocator. Then libc's own entries for realloc and free are pointed at the heap's here.
 */
#include "legacy/family.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Unlike in a relinked file, a new block stays ordinary. */
static void *realloc_for_libc(void *block, size_t size)
{
    return ump_heap_owns(block) ? ump_realloc(block, size) : realloc(block, size);
}

static const ElfW(Phdr) * segment_of(const struct dl_phdr_info *object, unsigned type, uintptr_t at)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == type &&
            (!at || at - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

/* The loader has made the addresses among these absolute. */
static uintptr_t dynamic_value(const struct dl_phdr_info *libc, long tag)
{
    const ElfW(Dyn) *entry =
        (const void *)(libc->dlpi_addr + segment_of(libc, PT_DYNAMIC, 0)->p_vaddr);

    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_un.d_val;
}

static void store(const struct dl_phdr_info *libc, uintptr_t slot, uintptr_t function)
{
    const size_t page = (size_t)getpagesize();
    const uintptr_t start = slot & -page;

    /* The loader seals only the whole pages of this segment. */
    const bool sealed = segment_of(libc, PT_GNU_RELRO, start + page - 1);

    if (sealed && mprotect((void *)start, page, PROT_READ | PROT_WRITE)) {
        perror("umpool: libc cannot be given heap blocks: mprotect");
        return;
    }
    __atomic_store_n((uintptr_t *)slot, function, __ATOMIC_RELEASE);
    if (sealed)
        mprotect((void *)start, page, PROT_READ);
}

static void rebind_table(const struct dl_phdr_info *libc, long table_tag, long size_tag)
{
    const ElfW(Sym) *symbols = (const void *)dynamic_value(libc, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(libc, DT_STRTAB);
    const ElfW(Rela) *entries = (const void *)dynamic_value(libc, table_tag);
    const size_t count = dynamic_value(libc, size_tag) / sizeof *entries;

    for (size_t i = 0; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(entries[i].r_info)].st_name;
        const uintptr_t slot = libc->dlpi_addr + entries[i].r_offset;

        if (!strcmp(name, "realloc"))
            store(libc, slot, (uintptr_t)realloc_for_libc);
        else if (!strcmp(name, "free"))
            store(libc, slot, (uintptr_t)ump_legacy_free);
    }
}

static int rebind_if_libc(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (!segment_of(object, PT_LOAD, (uintptr_t)gnu_get_libc_version()))
        return 0;
    rebind_table(object, DT_RELA, DT_RELASZ);
    rebind_table(object, DT_JMPREL, DT_PLTRELSZ);
    return 1;
}

__attribute__((constructor)) static void rebind(void)
{
    const int error = errno;
    Dl_info first, ours;

    if (dladdr((void *)realloc, &first) && dladdr((void *)rebind, &ours) &&
        first.dli_fbase != ours.dli_fbase)
        dl_iterate_phdr(rebind_if_libc, NULL);
    errno = error;
}
