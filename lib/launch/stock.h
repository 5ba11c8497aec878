#pragma once

#include "launch/party.h"

/*
 * Lists the vacant slots of each acquired pool that the launch allocates from. Unless `visit` is
 * NULL, it gets the slots to visit: the first pool's as they are now. Returns a CUDA error.
 */
int ump_stock(struct ump_party *party, const uint32_t **visit);
