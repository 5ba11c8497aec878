/* From the tallies that a user describes to the integer rules that trials follow. */
#pragma once

#include "ensemble/ensemble.h"

/* Checks and copies the config's tallies, and sets the batch's rules and `words`. */
ump_status ump_rules_make(struct ump_ensemble *ensemble);

/* Units in 1. It is exactly 1000 for a resolution of 0.001. */
double ump_rules_scale(double resolution);
