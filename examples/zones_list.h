/* Builds the list that zones, own_policy and own_kernel work on. */
#pragma once

#include "example.h"
#include "zones.h"

/* A pool with `count` zones, linked into *list. A NULL policy means "auto". */
static inline struct ump_pool *create_zones(uint64_t count, const char *policy,
                                            struct ump_list *list)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct zone, next);
    struct ump_pool *zones;

    config.name = "zones";
    config.max_nodes = count;
    config.policy = policy;
    must(ump_pool_create(&config, &zones), "create the pool");
    for (uint64_t i = 0; i < count; i++) {
        ump_ref ref = ump_alloc(zones);

        must(ref == UMP_NIL ? ump_last_error() : UMP_OK, "allocate a zone");
        *UMP_AT(struct zone, zones, ref) = first_state(i);
        must(ump_list_append(zones, list, ref), "link a zone");
    }
    return zones;
}

static inline bool same_state(const struct zone *a, const struct zone *b)
{
    for (int k = 0; k < 3; k++)
        if (a->position[k] != b->position[k] || a->velocity[k] != b->velocity[k])
            return false;
    return a->energy == b->energy;
}
