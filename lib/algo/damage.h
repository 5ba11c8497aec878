#pragma once

#include "algo/task.h"

/*
 * Finds what is wrong with lists that are known to be unsound, by one walk over a copy of their
 * links, and fails with a message that names the node. Both pointers are of the task's side.
 */
ump_status ump_damage_name(struct ump_task *task, const ump_ref *links,
                           const struct ump_heads *heads);
