/* The trials of the tests. */
#pragma once

#include <umpool.h>

/* Trial i records value i % count to each of the first `tallies` tallies. */
struct script {
    uint32_t count, tallies;
    bool real;
    int64_t whole[16];
    double reals[16];
};

UMP_DECLARE_TRIAL(recite, struct script);

enum draw {
    DRAW_WORD, /* the ninth */
    DRAW_THIRDS,
    DRAW_WIDE,
    DRAW_DIE,
    DRAW_FLOAT,
    DRAW_DOUBLE,
    DRAW_NORMAL,
    DRAW_NORMAL_FLOAT,
    DRAWS
};

#define THIRDS_BOUND (3u << 30)
#define WIDE_BOUND ((int64_t)3 << 61)

UMP_DECLARE_TRIAL(draw_each, int);

struct bead {
    uint64_t mark;
    ump_ref next, previous;
    uint32_t weight[2];
};

/* A trial draws how many beads it wants, below `most`. It takes no notice of a failure. */
struct greed {
    uint32_t most;
    bool records_first;
};

enum {
    WANTED,
    INTACT, /* 1 if the trial found its beads as it left them */
    FIRST,
    GREED_TALLIES
};

UMP_DECLARE_TRIAL(thread_beads, struct greed);

enum habit {
    CAREFUL,
    FREES_TWICE,
    LINKS_FREED
};

/* A trial replaces the first bead with one at the end, `turns` times, and records the marks' sum.
 */
struct rotation {
    struct ump_list beads;
    uint32_t turns;
    ump_ref stray; /* it frees this too */
    enum habit habit;
};

UMP_DECLARE_TRIAL(rotate_beads, struct rotation);

/* It frees nodes that have what the trial before left in them, and records 1 if it gets one back.
 */
UMP_DECLARE_TRIAL(free_unwritten, int);

/* It edits a work queue while it walks it, and records how often the walk went wrong. */
UMP_DECLARE_TRIAL(edit_while_walking, int);
