/* main.c: plain C, any compiler */
#include "zones.h"
#include <stdio.h>
int main(void)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct zone, next);
    struct ump_pool *zones;
    struct ump_list list = UMP_LIST_INIT;
    double total = 0;

    config.name = "zones";
    if (ump_pool_create(&config, &zones) != UMP_OK)
        return 1;
    for (int i = 0; i < 1000000; i++) {
        ump_ref ref = ump_alloc(zones);
        if (ref == UMP_NIL)
            return 1;
        *UMP_AT(struct zone, zones, ref) = (struct zone){ .velocity = { 1, 2, 3 } };
        ump_list_append(zones, &list, ref);
    }
    for (int t = 0; t < 100; t++)
        advance(zones, (struct step){ .dt = 0.25f });  /* the data moves once, before the first launch */
    UMP_FOREACH(const struct zone, z, zones, &list)    /* and once more, here */
        total += z->position[0];
    printf("%.0f\n", total);
    return ump_pool_destroy(zones) != UMP_OK;
}
