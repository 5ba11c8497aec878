#include "plain.h"

#include "tests/support/check.h"
#include <string.h>

void plain_add(struct plain *plain, ump_ref ref, uint32_t value)
{
    require(ref != UMP_NIL && ref <= CAPACITY && !plain->live[ref], "ref %u was handed out", ref);
    plain->bead[ref] = bead_of(value);
    plain->live[ref] = true;
    plain->count++;
}

void plain_set_peer(struct plain *plain, struct plain *other, ump_ref ref, ump_ref peer)
{
    other->owner[plain->bead[ref].peer] = UMP_NIL;
    plain->bead[ref].peer = peer;
    if (peer != UMP_NIL)
        other->owner[peer] = ref;
}

void plain_remove(struct plain *plain, struct plain *other, ump_ref ref)
{
    plain_set_peer(plain, other, ref, UMP_NIL);
    plain->live[ref] = false;
    plain->count--;
}

void plain_link(struct plain *plain, uint32_t list, uint32_t place, ump_ref ref)
{
    struct row *row = &plain->row[list];

    memmove(row->ref + place + 1, row->ref + place, (row->length++ - place) * sizeof ref);
    row->ref[place] = ref;
    plain->bead[ref].list = list + 1;
}

static uint32_t place_of(const struct row *row, ump_ref ref)
{
    uint32_t place = 0;

    while (row->ref[place] != ref)
        place++;
    return place;
}

void plain_unlink(struct plain *plain, ump_ref ref)
{
    struct row *row = &plain->row[plain->bead[ref].list - 1];
    const uint32_t place = place_of(row, ref);

    memmove(row->ref + place, row->ref + place + 1, (--row->length - place) * sizeof ref);
    plain->bead[ref].list = 0;
}

struct bead plain_bead(const struct plain *plain, ump_ref ref)
{
    struct bead bead = plain->bead[ref];

    if (bead.list) {
        const struct row *row = &plain->row[bead.list - 1];
        const uint32_t place = place_of(row, ref);

        bead.previous = place ? row->ref[place - 1] : UMP_NIL;
        bead.next = place + 1 < row->length ? row->ref[place + 1] : UMP_NIL;
    }
    return bead;
}

void plain_compact(struct plain *plain, struct plain *other, bool by_lists, ump_ref *moved)
{
    static struct plain old;
    ump_ref last = UMP_NIL;

    old = *plain;
    memset(moved, 0, (CAPACITY + 1) * sizeof *moved);
    for (uint32_t list = 0; by_lists && list < LISTS; list++)
        for (uint32_t i = 0; i < old.row[list].length; i++)
            moved[old.row[list].ref[i]] = ++last;
    FOR_LIVE (ref, &old)
        moved[ref] = moved[ref] ? moved[ref] : ++last;

    memset(plain->live, 0, sizeof plain->live);
    memset(plain->owner, 0, sizeof plain->owner);
    FOR_LIVE (ref, &old) {
        plain->live[moved[ref]] = true;
        plain->bead[moved[ref]] = old.bead[ref];
        plain->owner[moved[ref]] = old.owner[ref];
    }
    for (uint32_t list = 0; list < LISTS; list++)
        for (uint32_t i = 0; i < old.row[list].length; i++)
            plain->row[list].ref[i] = moved[old.row[list].ref[i]];
    FOR_LIVE (ref, other) {
        other->bead[ref].peer = moved[other->bead[ref].peer];
        other->owner[ref] = moved[other->owner[ref]];
    }
}

void plain_sort(struct plain *plain)
{
    for (struct row *row = plain->row; row < plain->row + LISTS; row++)
        for (uint32_t i = 1; i < row->length; i++) {
            const ump_ref ref = row->ref[i];
            uint32_t place = i;

            for (; place && plain->bead[row->ref[place - 1]].value > plain->bead[ref].value;
                 place--)
                row->ref[place] = row->ref[place - 1];
            row->ref[place] = ref;
        }
}
