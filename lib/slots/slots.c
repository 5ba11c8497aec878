#include "slots/slots.h"

#include "platform/pages.h"
#include "platform/util.h"
#include <string.h>

#define NONE UINT32_MAX

/* The top level is searched word by word. */
#define TOP_WORDS 16

_Thread_local uint32_t ump_thread_number;

static uint64_t load(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

static uint64_t run_of(uint32_t first, uint32_t end)
{
    return (uint64_t)end << 32 | first;
}

static bool replace_run(struct ump_cursor *cursor, uint64_t old, uint64_t run)
{
    return __atomic_compare_exchange_n(&cursor->run, &old, run, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

size_t ump_slots_bitmap_bytes(uint32_t max_nodes)
{
    return ((size_t)max_nodes / 32 + 1) * sizeof(uint32_t);
}

bool ump_slots_init(struct ump_slots *slots, uint32_t *live, uint32_t max_nodes, size_t stride)
{
    *slots = (struct ump_slots){
        .live = live,
        .max_nodes = max_nodes,
        .last_word = max_nodes / 32,
        .last_mask = UINT32_MAX >> (31 - max_nodes % 32),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        /* A huge page of nodes: threads that share one wait for each other to fault it in. */
        .longest_run = (uint32_t)ump_clamp(UMP_BLOCK / 32 / stride, 1, 4096),
        .private_bytes = UMP_CURSORS * sizeof(struct ump_cursor),
    };
    size_t words = (size_t)slots->last_word + 1;

    do {
        words = ump_ceil_div(words, 64);
        slots->taken_words[slots->levels++] = (uint32_t)words;
        slots->private_bytes += words * sizeof(uint64_t);
    } while (words > TOP_WORDS);

    slots->cursors = ump_pages_reserve(slots->private_bytes, SIZE_MAX);
    if (!slots->cursors)
        return false;

    /* Small levels first, so that a small pool touches few pages. */
    uint64_t *next = (uint64_t *)(slots->cursors + UMP_CURSORS);

    for (uint32_t level = slots->levels; level-- > 0; next += slots->taken_words[level])
        slots->taken[level] = next;
    return true;
}

void ump_slots_release(struct ump_slots *slots)
{
    ump_pages_release(slots->cursors, slots->private_bytes);
    slots->cursors = NULL;
}

void ump_slots_reopen(struct ump_slots *slots, uint32_t index, uint32_t level)
{
    for (; level < slots->levels; level++, index /= 64) {
        uint64_t *word = &slots->taken[level][index / 64], mask = (uint64_t)1 << index % 64;

        if (load(word) & mask)
            __atomic_fetch_and(word, ~mask, __ATOMIC_SEQ_CST);
    }
}

/* Notes that word `index` of `level` has all its bits set, unless a free has just cleared one. */
static void close_above(struct ump_slots *slots, uint32_t level, uint32_t index)
{
    __atomic_fetch_or(&slots->taken[level + 1][index / 64], (uint64_t)1 << index % 64,
                      __ATOMIC_SEQ_CST);
    if (load(&slots->taken[level][index]) != UINT64_MAX)
        ump_slots_reopen(slots, index, level + 1);
}

/* The lowest word of the bitmap that is not taken, which keeps the used range dense; or NONE. */
static uint32_t lowest_open(struct ump_slots *slots)
{
    const uint32_t top = slots->levels - 1;

    for (uint32_t level = top, index = 0; index < slots->taken_words[level];) {
        uint64_t open = ~load(&slots->taken[level][index]);

        if (open) {
            index = index * 64 + (uint32_t)__builtin_ctzll(open);
            if (level-- == 0)
                return index <= slots->last_word ? index : NONE;
        } else if (level == top) {
            index++;
        } else {
            close_above(slots, level++, index);
            index /= 64;
        }
    }
    return NONE;
}

/* Takes open words from `first` on. Runs grow with the pool, so a small one stays compact. */
static uint64_t claim_run(struct ump_slots *slots, uint32_t first)
{
    size_t wanted = ump_clamp(first / 8, 1, slots->longest_run);
    size_t length = (size_t)1 << (63 - __builtin_clzll(wanted));
    uint32_t limit = (uint32_t)ump_min((first / length + 1) * length, slots->last_word + 1u);
    uint32_t end = first;

    while (end < limit) {
        uint64_t *word = &slots->taken[0][end / 64], ahead = load(word) >> end % 64;
        uint32_t open = ahead ? (uint32_t)__builtin_ctzll(ahead) : 64 - end % 64;
        uint32_t count = (uint32_t)ump_min(open, limit - end);

        if (!count)
            break;
        __atomic_fetch_or(word, UINT64_MAX >> (64 - count) << end % 64, __ATOMIC_SEQ_CST);
        end += count;
    }
    slots->mark = (uint32_t)ump_max(slots->mark, end);
    return run_of(first, end);
}

static uint32_t first_vacant(const struct ump_slots *slots, uint64_t run)
{
    uint32_t word = (uint32_t)run;

    while (word < run >> 32 && !ump_slots_vacant(slots, word))
        word++;
    return word;
}

/* Half of what another thread has left, or its last word to share; 0 if none has any. */
static uint64_t share_run(struct ump_slots *slots)
{
    for (uint32_t i = 0; i < slots->cursors_used;) {
        uint64_t run = load(&slots->cursors[i].run);
        uint32_t word = first_vacant(slots, run), end = (uint32_t)(run >> 32);
        uint32_t middle = word + (end - word) / 2;

        if (word == end)
            i++;
        else if (middle == word || replace_run(&slots->cursors[i], run, run_of(word, middle)))
            return run_of(middle, end);
    }
    return 0;
}

/* Gives a cursor whose run is spent a new one. False if the pool is full. */
static bool refill(struct ump_slots *slots, struct ump_cursor *cursor, uint64_t spent)
{
    bool refilled = true;

    pthread_mutex_lock(&slots->lock);
    /* More threads than cursors share them, so another may have done it. */
    if (load(&cursor->run) == spent) {
        uint32_t first = lowest_open(slots);
        uint64_t run = first == NONE ? share_run(slots) : claim_run(slots, first);

        /* A slot freed during the look at the other cursors shows only in the summary. */
        if (!run && (first = lowest_open(slots)) != NONE)
            run = claim_run(slots, first);
        slots->cursors_used =
            (uint32_t)ump_max(slots->cursors_used, (size_t)(cursor - slots->cursors) + 1);
        __atomic_store_n(&cursor->run, run, __ATOMIC_RELEASE);
        refilled = run != 0;
    }
    pthread_mutex_unlock(&slots->lock);
    return refilled;
}

/* Takes up to `most` slots of one word, and returns their bits; 0 if the pool is full. */
static uint32_t take_bits(struct ump_slots *slots, size_t most, uint32_t *from_word)
{
    static uint32_t threads;

    while (!ump_thread_number)
        ump_thread_number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);

    for (struct ump_cursor *cursor = ump_own_cursor(slots);;) {
        uint64_t run = load(&cursor->run);
        uint32_t word = first_vacant(slots, run), end = (uint32_t)(run >> 32);

        if (word == end) {
            if (!refill(slots, cursor, run))
                return 0;
            continue;
        }
        if (word != (uint32_t)run && !replace_run(cursor, run, run_of(word, end)))
            continue;

        uint32_t wanted = ump_slots_vacant(slots, word), surplus = most < 32 ? wanted : 0;

        for (size_t i = 0; i < most && surplus; i++)
            surplus &= surplus - 1;
        wanted &= ~surplus;
        wanted &= ~__atomic_fetch_or(&slots->live[word], wanted, __ATOMIC_SEQ_CST);
        if (wanted) {
            *from_word = word;
            return wanted;
        }
    }
}

ump_ref ump_slots_take_slow(struct ump_slots *slots)
{
    uint32_t word, bits = take_bits(slots, 1, &word);

    return bits ? word * 32 + (uint32_t)__builtin_ctz(bits) : UMP_NIL;
}

bool ump_slots_take_many(struct ump_slots *slots, size_t count, ump_ref *refs)
{
    size_t done = 0;

    if (count > slots->max_nodes)
        return false;
    for (uint32_t word, bits; done < count && (bits = take_bits(slots, count - done, &word));)
        for (; bits; bits &= bits - 1)
            refs[done++] = word * 32 + (uint32_t)__builtin_ctz(bits);
    if (done == count)
        return true;
    while (done--) {
        ump_slots_give(slots, refs[done]);
        refs[done] = UMP_NIL;
    }
    return false;
}

static uint32_t read_mark(struct ump_slots *slots)
{
    pthread_mutex_lock(&slots->lock);
    uint32_t mark = slots->mark;
    pthread_mutex_unlock(&slots->lock);
    return mark;
}

uint32_t ump_slots_used(struct ump_slots *slots)
{
    for (uint32_t word = read_mark(slots); word-- > 0;) {
        uint32_t bits = __atomic_load_n(&slots->live[word], __ATOMIC_RELAXED);

        if (bits)
            return word * 32 + (32 - (uint32_t)__builtin_clz(bits));
    }
    return 0;
}

uint64_t ump_slots_count(struct ump_slots *slots)
{
    uint64_t count = 0;

    for (uint32_t word = read_mark(slots); word-- > 0;)
        count +=
            (uint64_t)__builtin_popcount(__atomic_load_n(&slots->live[word], __ATOMIC_RELAXED));
    return count;
}

/* Forgets the runs. Full words are then passed over once each, so nothing needs rebuilding. */
static void start_over(struct ump_slots *slots, uint32_t mark)
{
    size_t words = slots->mark;

    for (uint32_t level = 0; level < slots->levels; level++) {
        words = ump_ceil_div(words, 64);
        memset(slots->taken[level], 0, words * sizeof(uint64_t));
    }
    for (uint32_t i = 0; i < slots->cursors_used; i++)
        if (slots->cursors[i].run)
            slots->cursors[i].run = 0;
    slots->mark = mark;
}

void ump_slots_clear(struct ump_slots *slots)
{
    memset(slots->live, 0, slots->mark * sizeof(uint32_t));
    start_over(slots, 0);
}

uint32_t ump_slots_trim(struct ump_slots *slots)
{
    uint32_t used = ump_slots_used(slots), words = (uint32_t)ump_ceil_div(used, 32);

    if (slots->mark > 2 * (size_t)words + 64)
        start_over(slots, words);
    return used;
}
