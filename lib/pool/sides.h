/* The two halves of ump_acquire, for one another. The caller holds the pool's lock. */
#pragma once

#include "pool/acquire.h"

struct ump_plan ump_ask_policy(struct ump_pool *pool, const struct ump_request *request,
                               size_t room);

ump_status ump_acquire_on_host(struct ump_pool *pool, unsigned access);
ump_status ump_acquire_on_device(struct ump_pool *pool, struct ump_request *request);
void ump_release_on_device(struct ump_pool *pool, const struct ump_request *request, bool ran);
