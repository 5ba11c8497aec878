/* The workloads, and the steps that they share. */
#pragma once

#include "kernels.h"
#include "run.h"

#define ITEMS 250
#define VALUE UMP_FIELD(struct item, value)

/* Two steps: world.pool[index] is made, and filled. The first pool's nodes go into world.lists. */
void make_pool(size_t index, size_t count);
ump_status create_pool(size_t index);

void start_up(void);
void launches(void);
void eviction(void);
void large_pool(void);
void brackets(void);
void breeding(void);

void orders(void);
void scans(void);
void arrays(void);
void sorting(void);
void grouping(void);
void compaction(void);

void import_and_export(void);
void heap_blocks(void);

void ensemble(void);
void salvage_checkpoint(void);
void save_and_load(void);
void salvage_pool_file(void);
