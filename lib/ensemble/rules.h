/* From the tallies that a user describes to the integer rules that trials follow. */
#pragma once

#include "ensemble/ensemble.h"

/* Checks and copies the config's tallies, and sets the batch's rules, words and edges. */
ump_status ump_rules_make(struct ump_ensemble *ensemble);
