/* Each case runs on the host back end, in an empty folder. The model test covers the others. */
#pragma once

#include "sample.h"
#include "tests/support/folder.h"

#define PATH "state.pools"

/* clang-format off */
#define FOR_OTHER_CASES(X)                      \
    X(every_truncation_is_refused)              \
    X(every_flipped_byte_is_refused)            \
    X(a_later_version_is_named)                 \
    X(forged_words_are_refused_or_harmless)     \
    X(other_files_are_refused)                  \
    X(mismatches_are_named)                     \
    X(a_pool_with_nodes_is_left_alone)          \
    X(bad_items_are_refused)                    \
    X(a_failed_save_keeps_the_old_file)         \
    X(a_kill_leaves_the_old_file_or_the_new)
/* clang-format on */

#define DECLARE_CASE(name) void name(void **state);
FOR_OTHER_CASES(DECLARE_CASE)
