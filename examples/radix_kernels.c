/* A team of threads works on each node of the tree: 256 on a GPU, and one on the CPU. */
#include "radix.h"

#include <umpool/kernel.h>

#define BRANCH(ref) UMP_VIEW_AT(struct branch, UMP_VIEW(0), ref)
#define CHUNK(ref) UMP_VIEW_AT(struct chunk, UMP_VIEW(1), ref)

static inline UMP_HOST_DEVICE uint32_t digit_of(uint32_t key, struct stage s)
{
    return (key >> 8 * s.pass) % DIGITS;
}

/* A leaf counts its keys' digits, and any other node merges its children's counts. */
UMP_TEAM(count_up, struct branch, b, struct stage, s, DIGITS)
{
    if (b->level != s.level)
        return;
    UMP_TEAM_FOR (d, DIGITS) {
        b->count[d] = 0;
        for (int side = 0; side < 2 && b->child[side]; side++)
            b->count[d] += BRANCH(b->child[side])->count[d];
    }
    ump_team_barrier();
    UMP_TEAM_FOR (i, b->level ? 0 : b->keys)
        ump_atomic_add_u32(&b->count[digit_of(CHUNK(b->chunk)->keys[s.pass % 2][i], s)], 1);
}

/* The root puts each digit after all lower ones. Within a digit, a first child's keys go first. */
UMP_TEAM(hand_down, struct branch, b, struct stage, s, DIGITS)
{
    if (b->level != s.level)
        return;
    UMP_TEAM_FOR (d, DIGITS) {
        if (UMP_SELF == s.root) {
            b->start[d] = 0;
            for (size_t lower = 0; lower < d; lower++)
                b->start[d] += b->count[lower];
        }
        for (uint32_t side = 0, at = b->start[d]; side < 2 && b->child[side]; side++) {
            BRANCH(b->child[side])->start[d] = at;
            at += BRANCH(b->child[side])->count[d];
        }
    }
}

/* Each leaf sends its keys to their places. */
UMP_TEAM(scatter, struct branch, b, struct stage, s, DIGITS)
{
    UMP_TEAM_SHARED uint32_t next[DIGITS], place[CHUNK_KEYS];

    if (b->level)
        return;

    const uint32_t *keys = CHUNK(b->chunk)->keys[s.pass % 2], count = b->keys;

    /* One thread numbers all the keys of a digit, so they keep their order. */
    UMP_TEAM_FOR (d, DIGITS)
        next[d] = b->start[d];
    for (uint32_t i = 0; i < count; i++)
        if (digit_of(keys[i], s) % ump_team_size() == ump_team_index())
            place[i] = next[digit_of(keys[i], s)]++;
    ump_team_barrier();
    UMP_TEAM_FOR (i, count) {
        /* The bits of a chunk's number are its path from the root. */
        const struct branch *to = BRANCH(s.root);

        while (to->level)
            to = BRANCH(to->child[place[i] / CHUNK_KEYS >> (to->level - 1) & 1]);
        CHUNK(to->chunk)->keys[1 - s.pass % 2][place[i] % CHUNK_KEYS] = keys[i];
    }
}
