/* The tests of ensembles. A setting is a kind of memory for the trials' pools. */
#pragma once

#include "tests/support/fixture.h"

UMP_BEGIN_C_

enum ump_trial_memory memory_of(const struct setting *setting);

/* For ONLY_IF, beside on_host. Only the last one runs a case with UMP_TRIAL_AUTO. */
bool in_gpu_memory(const struct setting *setting);
bool in_any_memory(const struct setting *setting);
bool in_auto_memory(const struct setting *setting);

struct ump_ensemble_config config_for(enum ump_trial_memory place, uint64_t trials,
                                      const struct ump_tally_config *tallies, size_t count);

/* A place for an ensemble that the suite destroys. */
struct ump_ensemble **new_ensemble(void);

struct ump_ensemble_info info_of(const struct ump_ensemble *ensemble);
struct ump_tally tally_of(const struct ump_ensemble *ensemble, uint32_t index);

/* What ump_ensemble_write writes. It lasts until the case ends. */
const char *text_of(const struct ump_ensemble *ensemble, enum ump_format format);

void assert_near(double found, double expected, double tolerance);

/* Chance alone fails this about once in 10^5, for too good a fit as for too bad a one. */
void assert_fits(const uint64_t *counts, const double *chances, uint32_t bins);

UMP_END_C_
