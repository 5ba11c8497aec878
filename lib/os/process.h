/* Where the process is in its life: forked, exiting, or past a dlclose. */
#pragma once

#include "base/util.h"
#include <stdbool.h>

/* Whether it came from a fork, with no exec since. */
bool ump_process_is_child(void);

/* And from a parent that had started threads. POSIX does not let such a child start any. */
bool ump_process_forked_from_threads(void);

/* From this call on, CUDA's exit handlers may have run. */
void ump_process_note_ending(void);
bool ump_process_is_ending(void);

/* A kernel's name, for a message; other words if its library has been unloaded since. */
const char *ump_name_if_loaded(const char *name);
