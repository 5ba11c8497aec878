/* The slots as a forked child finds them, with another thread stopped in the middle of a call. */
#include "pool/slots.h"

#include "tests/support/check.h"
#include <stdlib.h>

#define NODES 600000u
#define TAKEN 300000u
#define OTHER_CURSOR 7

static struct ump_slots shared;

static int set_up(void **state)
{
    struct ump_slots *slots = &shared;
    uint32_t *live = calloc(1, ump_slots_bitmap_bytes(NODES));

    assert_true(live && ump_slots_init(slots, live, NODES, 8));
    for (ump_ref ref = 1; ref <= TAKEN; ref++)
        assert_int_equal(ump_slots_take_slow(slots), ref);
    slots->cursors_used = OTHER_CURSOR + 1;
    (void)state;
    return 0;
}

static int tear_down(void **state)
{
    struct ump_slots *slots = &shared;

    (void)state;
    ump_slots_release(slots);
    free(slots->live);
    return 0;
}

/* The child gets every vacant slot once, and is waiting for nobody. */
static void check_child(struct ump_slots *slots, uint32_t vacant)
{
    uint32_t taken = 0;

    ump_slots_after_fork(slots);
    while (ump_slots_take_fast(slots) || ump_slots_take_slow(slots))
        taken++;
    assert_int_equal(taken, vacant);
    assert_int_equal(ump_slots_count(slots), NODES);
    assert_false(slots->cursors[OTHER_CURSOR].busy);
}

CASE(a_cursor_has_spare_slots_but_no_word_yet)
{
    struct ump_slots *slots = &shared;

    slots->cursors[OTHER_CURSOR].spare = ~3u;
    check_child(slots, NODES - TAKEN);
}

CASE(a_cursor_is_changing_a_word)
{
    struct ump_slots *slots = &shared;

    slots->cursors[OTHER_CURSOR].busy = true;
    check_child(slots, NODES - TAKEN);
}

CASE(a_free_has_not_reopened_its_line)
{
    struct ump_slots *slots = &shared;

    slots->live[1] &= ~1u;
    check_child(slots, NODES - TAKEN + 1);
}

CASE(a_run_is_claimed_beyond_the_mark)
{
    struct ump_slots *slots = &shared;
    const uint32_t first = slots->mark >> slots->line_shift;

    for (uint32_t line = first; line < first + (slots->longest_run >> slots->line_shift); line++)
        slots->taken[0][line / 64] |= UINT64_C(1) << line % 64;
    check_child(slots, NODES - TAKEN);
}

CASE_FILE("bitmap", ALWAYS(a_cursor_has_spare_slots_but_no_word_yet),
          ALWAYS(a_cursor_is_changing_a_word), ALWAYS(a_free_has_not_reopened_its_line),
          ALWAYS(a_run_is_claimed_beyond_the_mark))

int main(int argc, char **argv)
{
    const struct suite suite = { .set_up = set_up, .tear_down = tear_down };

    return run_suite(&suite, argc, argv);
}
