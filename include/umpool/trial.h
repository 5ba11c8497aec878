/*
 * Defines the trial of an ensemble. A C compiler builds such a file for the CPU; `nvcc -x cu` for
 * the CPU and the GPU. A trial may run more than once, so it must depend only on its number, its
 * random stream, its pool and its arguments, and change nothing else.
 */
#ifndef UMPOOL_TRIAL_H
#define UMPOOL_TRIAL_H

#include <umpool.h>
#include <umpool/detail/reals.h>
#include <umpool/random.h>

/** A running trial. Pass it to your own functions by pointer. */
struct ump_trial {
    uint64_t number;
    struct ump_random random; /**< stream `number` of the ensemble's seed */
    struct ump_view view;     /**< of the private pool, for the list primitives; it has no bitmap */

    const struct ump_batch_ *batch_;
    char *shared_;
    uint32_t thread_;
    struct ump_trial_slots_ slots_;
    uint32_t mute_, recorded_; /* a bool takes a GPU more steps */
};

/** Whether ump_trial_alloc has failed in this trial. */
UMP_ALWAYS_INLINE_ bool ump_trial_overflowed(const struct ump_trial *trial)
{
    return trial->slots_.used == UMP_OVERFLOWED_;
}

UMP_ALWAYS_INLINE_ void ump_trial_misuse_(struct ump_trial *trial)
{
    if (!ump_trial_overflowed(trial))
        ump_raise_key_(&trial->batch_->totals[UMP_TOTAL_MISUSE_], ~trial->number);
}

/**
 * A new node of the private pool, with undefined contents. If the pool is full this gives UMP_NIL,
 * and all that the trial records, before or after, is dropped. It should then return, but a write
 * to node UMP_NIL is harmless.
 */
UMP_ALWAYS_INLINE_ ump_ref ump_trial_alloc(struct ump_trial *trial)
{
    const ump_ref freed = trial->slots_.free;

    if (freed != UMP_NIL) {
        ump_ref *link = ump_view_link_(trial->view, freed, trial->view.link);

        trial->slots_.free = *link - UMP_FREED_;
        *link = UMP_NIL;
        if (__builtin_expect(trial->slots_.free >= trial->batch_->slots, 0)) {
            trial->slots_.free = UMP_NIL;
            ump_trial_misuse_(trial); /* the link was written after the free */
        }
        return freed;
    }
    if (__builtin_expect(trial->slots_.used < trial->batch_->slots, 1))
        return trial->slots_.used++;
    trial->slots_.used = UMP_OVERFLOWED_;
    return UMP_NIL;
}

/* A new node may still have the mark that an earlier trial left, so the list has the last word. */
UMP_ALWAYS_INLINE_ bool ump_trial_has_freed_(const struct ump_trial *trial, ump_ref ref)
{
    const uint32_t used = trial->slots_.used;
    ump_ref at = trial->slots_.free;

    if (__builtin_expect(*ump_view_link_(trial->view, ref, trial->view.link) - UMP_FREED_ >= used,
                         1))
        return false;
    UMP_KEEP_LOOP_
    for (uint32_t left = used; left && at != ref && at != UMP_NIL && at < used; left--)
        at = *ump_view_link_(trial->view, at, trial->view.link) - UMP_FREED_;
    return at == ref;
}

/**
 * Frees a node that is in no list. UMP_NIL is ignored, and a node that is free already fails the
 * run. A trial need not free its nodes.
 */
UMP_ALWAYS_INLINE_ void ump_trial_free(struct ump_trial *trial, ump_ref ref)
{
    if (ref == UMP_NIL || ump_trial_overflowed(trial))
        return;
    if (ref >= trial->slots_.used || ump_trial_has_freed_(trial, ref)) {
        ump_trial_misuse_(trial);
        return;
    }
    *ump_view_link_(trial->view, ref, trial->view.link) = trial->slots_.free + UMP_FREED_;
    trial->slots_.free = ref;
    trial->view.limit_[0] = ref;
    trial->view.limit_[1]++;
}

UMP_ALWAYS_INLINE_ bool ump_may_record_(struct ump_trial *trial, uint32_t tally)
{
    if (tally >= trial->batch_->tally_count) {
        ump_trial_misuse_(trial);
        return false;
    }
    if (trial->mute_ || ump_trial_overflowed(trial))
        return false;
    trial->recorded_ = true;
    return true;
}

/* Rounds to the tally's resolution, or counts the value as rejected. */
UMP_ALWAYS_INLINE_ bool ump_to_units_(struct ump_trial *trial, uint32_t tally, double value,
                                      int64_t *units)
{
    const struct ump_tally_rule_ *rule = &trial->batch_->tally[tally];
    const double scaled = value * rule->scale;

    if (!ump_fits_int64_(scaled)) {
        ump_count_(trial->batch_, trial->shared_, rule->first_word + UMP_TALLY_REJECTED_);
        return false;
    }
    *units = llrint(scaled);
    return true;
}

/** Adds a value to the tally with that index in the config. A trial may record any number. */
UMP_ALWAYS_INLINE_ void ump_record_int(struct ump_trial *trial, uint32_t tally, int64_t value)
{
    if (ump_may_record_(trial, tally) &&
        (trial->batch_->tally[tally].whole || ump_to_units_(trial, tally, (double)value, &value)))
        ump_add_value_(trial->batch_, trial->shared_, trial->thread_, tally, value);
}

/** The same for a real. NaN or an infinity fails the run, once it has finished. */
UMP_ALWAYS_INLINE_ void ump_record_real(struct ump_trial *trial, uint32_t tally, double value)
{
    int64_t units;

    if (!ump_may_record_(trial, tally))
        return;
    if (trial->batch_->first_real[tally] && ump_exponent_of_(value) != 2047 &&
        (!ump_fits_int64_(value) || (double)(int64_t)value != value))
        ump_add_real_(trial->batch_, trial->shared_, tally, value);
    else if (ump_to_units_(trial, tally, value, &units))
        ump_add_value_(trial->batch_, trial->shared_, trial->thread_, tally, units);
}

#include <umpool/detail/trials.h>

/**
 * Defines the function that UMP_DECLARE_TRIAL declares. The block that follows is one trial. It
 * sees `struct ump_trial *trial` and `const args_type *args`, and its pool has nodes of `node_type`
 * that are linked by their ump_ref `link`.
 */
#define UMP_TRIAL(name, trial, node_type, link, args_type, args) \
    UMP_TRIAL_(name, trial, node_type, UMP_LINK_OF_(node_type, link), UMP_NO_LINK, args_type, args)

/** The same for nodes that also link to the one before. */
#define UMP_TRIAL_TWO_WAY(name, trial, node_type, link, back_link, args_type, args) \
    UMP_TRIAL_(name, trial, node_type, UMP_LINK_OF_(node_type, link),               \
               UMP_LINK_OF_(node_type, back_link), args_type, args)

#endif
