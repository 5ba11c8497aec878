/* Writes knots.pools, a sound file of unsound lists and awkward names, for umpool inspect. */
#include <umpool.h>

#define LARGE 1001

struct knot {
    ump_ref next, outside;
    char rest[1016];
};

int main(void)
{
    /* A list with a step of each length, a cycle, and a list that ends in a free slot. */
    static const ump_ref next[] = {
        [1] = 2, [2] = 6, [6] = 11, [3] = 4, [4] = 3, [5] = 7, [11] = 0
    };
    const struct ump_list lists[] = { { 1, 11 }, { 3, 4 }, { 5, 7 } };
    const ump_ref stray = 4000000000;
    const struct ump_pool_config config = UMP_POOL_CONFIG(struct knot, next);
    struct ump_pool *knots, *large, *unsaved;
    ump_ref refs[LARGE];

    if (ump_pool_create(&config, &knots) || ump_pool_create(&config, &large) ||
        ump_pool_create(&config, &unsaved) || UMP_ADD_LINK(knots, struct knot, outside, unsaved) ||
        ump_alloc_many(knots, 11, refs) || ump_alloc_many(large, LARGE, refs))
        return 1;
    for (ump_ref ref = 1; ref <= 11; ref++)
        *UMP_AT(struct knot, knots, ref) = (struct knot){ .next = next[ref] };
    for (size_t i = 0; i < LARGE; i++)
        *UMP_AT(struct knot, large, refs[i]) = (struct knot){ 0 };

    const struct ump_item items[] = {
        UMP_ITEM_POOL("a \"knot\" \\N &lt;", knots),
        UMP_ITEM_POOL("large", large),
        UMP_ITEM_LISTS("lists", knots, lists, 3),
        UMP_ITEM_REFS("stray", knots, &stray, 1),
    };

    return ump_free(knots, 7) || ump_save("knots.pools", items, 4) || ump_pool_destroy(knots) ||
           ump_pool_destroy(large) || ump_pool_destroy(unsaved);
}
