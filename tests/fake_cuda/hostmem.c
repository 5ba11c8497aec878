/* The device's access to memory that the program mapped itself and then registered. */
#include "internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapping {
    uintptr_t start, end;
    int protection;
};

static struct mapping *lifted;
static size_t lifted_count;

/* Reads without stdio, which would call the program's malloc. */
static bool find_mapping(uintptr_t address, struct mapping *found)
{
    char buffer[4096], line[64], *rest;
    size_t length = 0;
    ssize_t got;
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

    *found = (struct mapping){ 0 };
    if (file < 0)
        return false;
    while (found->end <= address && (got = read(file, buffer, sizeof buffer)) > 0)
        for (ssize_t i = 0; i < got && found->end <= address; i++) {
            if (buffer[i] != '\n') {
                if (length < sizeof line - 1)
                    line[length++] = buffer[i];
                continue;
            }
            line[length] = '\0';
            length = 0;
            found->start = strtoull(line, &rest, 16);
            found->end = strtoull(rest + 1, &rest, 16);
            found->protection =
                (strncmp(rest, " r", 2) ? 0 : PROT_READ) | (rest[2] == 'w' ? PROT_WRITE : 0);
        }
    close(file);
    return found->start <= address && address < found->end;
}

bool dbl_host_allows(const void *address, size_t bytes, int protection)
{
    struct mapping mapping;

    for (uintptr_t at = (uintptr_t)address; at - (uintptr_t)address < bytes; at = mapping.end)
        if (!find_mapping(at, &mapping) || (mapping.protection & protection) != protection)
            return false;
    return true;
}

/* A GPU reaches locked pages whatever mprotect has said since, so ours must too. */
bool dbl_host_lift(const struct dbl_region *region, const void *address)
{
    uintptr_t start = (uintptr_t)region->base / dbl.system_page * dbl.system_page;
    uintptr_t end = dbl_round_up((uintptr_t)region->base + region->bytes, dbl.system_page);
    struct mapping mapping;

    if (!find_mapping((uintptr_t)address, &mapping))
        return false;
    mapping.start = mapping.start > start ? mapping.start : start;
    mapping.end = DBL_MIN(mapping.end, end);
    if (mprotect((void *)mapping.start, mapping.end - mapping.start, PROT_READ | PROT_WRITE) != 0)
        return false;
    lifted = dbl_resize(lifted, (lifted_count + 1) * sizeof *lifted);
    lifted[lifted_count++] = mapping;
    return true;
}

void dbl_host_restore(void)
{
    while (lifted_count) {
        const struct mapping *mapping = &lifted[--lifted_count];
        mprotect((void *)mapping->start, mapping->end - mapping->start, mapping->protection);
    }
}

/* Private memory cannot be mapped twice. So an alias is filled from the host as a kernel touches
 * it, and the bytes that changed go back when the kernel ends. */
struct piece {
    char *host, *device, *twin;
    size_t bytes;
};

static struct piece piece_of(const struct dbl_region *alias, size_t index)
{
    size_t lead = (size_t)(alias->base - alias->view);
    size_t from = index ? index * alias->page_size : lead;
    size_t to = DBL_MIN((index + 1) * alias->page_size, lead + alias->bytes);

    return (struct piece){ alias->partner->base + (from - lead), alias->back + from,
                           alias->twin + from, to - from };
}

void dbl_alias_load(struct dbl_region *alias, size_t index)
{
    if (!alias->twin)
        alias->twin = dbl_new(alias->span);

    struct piece piece = piece_of(alias, index);
    memcpy(piece.device, piece.host, piece.bytes);
    memcpy(piece.twin, piece.device, piece.bytes);
}

void dbl_alias_store(struct dbl_region *alias)
{
    for (size_t index = 0; index < alias->pages_used; index++) {
        if (!alias->pages[index].copies)
            continue;
        alias->pages[index].copies = 0;

        struct piece piece = piece_of(alias, index);
        if (memcmp(piece.device, piece.twin, piece.bytes))
            for (size_t i = 0; i < piece.bytes; i++)
                if (piece.device[i] != piece.twin[i])
                    piece.host[i] = piece.device[i];
    }
    alias->pages_used = 0;
}
