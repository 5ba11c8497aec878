/* usage: PROGRAM none|freed|overrun|launched|undeclared|read-only|leak. Makes that mistake. */
#include <stdlib.h>
#include <string.h>
#include <umpool/kernel.h>

/* Of a size that AddressSanitizer's granules do not divide. */
struct cell {
    int value[4];
    ump_ref next;
};

static struct ump_pool *cells, *others;

UMP_MAP(touch, struct cell, cell, int, unused)
{
    cell->value[0]++;
}

UMP_MAP(peek, struct cell, cell, int, unused)
{
    cell->value[0] = UMP_AT(const struct cell, others, 1)->value[0];
}

UMP_EACH(scribble, const struct cell, cell, int, unused)
{
    if (UMP_SELF == 9)
        UMP_VIEW_AT(struct cell, UMP_VIEW(0), 9)->value[0] = 0;
}

static struct ump_pool *open_cells(const char *name, struct ump_list *list, int count)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct cell, next);
    struct ump_pool *pool;

    config.name = name;
    if (ump_pool_create(&config, &pool))
        exit(1);
    for (int i = 0; i < count; i++) {
        const ump_ref ref = ump_alloc(pool);

        *UMP_AT(struct cell, pool, ref) = (struct cell){ 0 };
        ump_list_append(pool, list, ref);
    }
    return pool;
}

static void destroy_others(void)
{
    ump_pool_destroy(others);
}

int main(int argc, char **argv)
{
    const char *mistake = argc > 1 ? argv[1] : "";
    struct ump_list list = UMP_LIST_INIT, other_list = UMP_LIST_INIT;

    atexit(destroy_others);
    cells = open_cells("cells", &list, 10000);
    others = open_cells("others", &other_list, 3);
    ump_free(cells, ump_list_pop(cells, &list));
    touch(cells, 0);

    volatile struct cell *third = UMP_AT(struct cell, cells, 3);

    ump_list_remove(cells, &list, 3);
    ump_free(cells, 3);
    if (!strcmp(mistake, "freed"))
        third->value[2] = 1;
    if (!strcmp(mistake, "launched"))
        third[-2].value[2] = 1;
    if (!strcmp(mistake, "overrun"))
        third[9998].value[2] = 1;
    if (!strcmp(mistake, "undeclared"))
        peek(cells, 0);
    if (!strcmp(mistake, "read-only"))
        scribble(UMP_USES(UMP_READS(cells)), 0);
    if (!strcmp(mistake, "leak"))
        return 0;
    for (int i = 0; i < 5000; i++)
        *UMP_AT(struct cell, cells, ump_alloc(cells)) = (struct cell){ 0 };
    return ump_wait() || ump_list_free(cells, &list) || ump_pool_destroy(cells);
}
