/* The list of all regions. Its lock is never held across a CUDA call. */
#pragma once

#include "heap/tract.h"

/* Until the visit ends no tract leaves the list, so it can be walked with no lock. */
struct ump_tract *ump_tracts_visit(void);
void ump_tracts_end_visit(void);

/*
 * For when the program is calling CUDA itself: locks the tracts that wait, and releases those that
 * could not be released before. Returns the site, or NULL if CUDA must be left alone.
 */
const struct ump_site *ump_tracts_catch_up(void);

/* The bytes in use that no kernel may touch. */
size_t ump_tracts_unreachable(void);

/* Some tracts have been left waiting. */
void ump_tracts_note_waiting(void);

/* Whether the hooks have seen a capture begin and not end. */
bool ump_tracts_capturing(void);

/* For pthread_atfork. */
void ump_tracts_before_fork(void);
void ump_tracts_after_fork(bool in_child);
