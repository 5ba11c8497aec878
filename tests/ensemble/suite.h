/* The tests of ensembles. A case runs once in each of the places that it names. */
#pragma once

#include "tests/support/fixture.h"

UMP_BEGIN_C_

#define ON_HOST (1u << UMP_TRIAL_HOST)
#define ON_GPU (1u << UMP_TRIAL_SHARED | 1u << UMP_TRIAL_SLAB)
#define EVERYWHERE (ON_HOST | ON_GPU)

void suite_add(const char *name, void (*run)(enum ump_trial_memory), unsigned places);

#define CASE(name, places)                                    \
    static void name(enum ump_trial_memory place);            \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        suite_add(#name, name, places);                       \
    }                                                         \
    static void name(enum ump_trial_memory place __attribute__((unused)))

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
