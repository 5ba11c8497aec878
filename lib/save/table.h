/* Makes entries of a file's table, and checks that they agree with each other and with the file. */
#pragma once

#include "save/archive.h"

/* archive->table holds `bytes`, which the header says are `count` entries. */
ump_status ump_table_parse(struct ump_archive *archive, uint64_t bytes, uint64_t count);
