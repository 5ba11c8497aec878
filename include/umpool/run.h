/* Long runs of an ensemble: checkpoints, progress and stopping early. */
#ifndef UMPOOL_RUN_H
#define UMPOOL_RUN_H

#include <umpool/ensemble.h>

UMP_BEGIN_C_

/** Counts are of trials, on all ranks. Later releases only add members at the end. */
struct ump_progress {
    size_t size; /**< of this struct */
    uint64_t trials, finished;
    uint64_t resumed;    /**< finished before this call of the run */
    uint64_t saved;      /**< in the checkpoint */
    double seconds;      /**< since this call of the run began */
    double rate;         /**< a second, lately; 0 until it is known */
    double seconds_left; /**< at that rate; negative until it is known */
    int ranks;
    bool last; /**< the run has ended, whether finished, stopped or failed */
};

/**
 * Is called as a run starts, between batches, and as it ends, on the thread that started it; with
 * MPI, on rank 0 alone. It may read the ensemble's tallies, which hold `finished` trials, and
 * replay a trial. A call to run or destroy the ensemble fails.
 * @return false to stop the run.
 */
typedef bool (*ump_progress_handler)(const struct ump_progress *progress, void *data);

/** Start from UMP_RUN_CONFIG. None of it changes a result. */
struct ump_run_config {
    size_t size; /**< of this struct */

    /** A file that the run resumes from if it is there, and saves to. It is kept. May be NULL. */
    const char *checkpoint;
    /** Any text, or NULL. A checkpoint with another is refused, even from the same code. */
    const char *version;
    double checkpoint_seconds; /**< between saves; 0 saves whenever trials finish */

    ump_progress_handler progress; /**< may be NULL */
    void *progress_data;
    double progress_seconds; /**< between calls; 0 calls it at every chance */

    /** Draws a bar on stderr, if that is a terminal and the run takes a while. */
    bool bar;
    /**
     * With a checkpoint, SIGINT, SIGTERM and SIGHUP save it and stop the run. Signals that the
     * program handles or ignores are left alone.
     */
    bool catch_signals;
    /** Refuses a checkpoint or rank with other code, or whose first trials record other values. */
    bool compare_trials;
    /**
     * A digest of the trial's sources, for programs or builds that are to share checkpoints. If it
     * is NULL, the code is known by a hash of the program or library that holds the trial.
     */
    const char *code;
};

/* clang-format off */
#define UMP_RUN_CONFIG                                                                             \
    { sizeof(struct ump_run_config), NULL, NULL, 5.0, NULL, NULL, 1.0, true, true, true, NULL }
/* clang-format on */

/**
 * ump_ensemble_run with a config, for which NULL means UMP_RUN_CONFIG. After any status the tallies
 * hold exactly the finished trials, and another call goes on from there.
 *
 * @return UMP_ERR_STOPPED after a signal or the handler's false. UMP_ERR_IO if the checkpoint
 * cannot be read or written; the one before survives. A checkpoint is refused, and left as it is,
 *         with UMP_ERR_CORRUPT, UMP_ERR_MISMATCH, UMP_ERR_BUSY (another run has it) or
 *         UMP_ERR_UNSUPPORTED (a later release wrote it).
 */
UMP_API ump_status ump_ensemble_run_with(struct ump_ensemble *ensemble,
                                         const struct ump_run_config *config);

/** The signal that stopped this thread's latest run, on whichever rank it came; or 0. */
UMP_API int ump_stop_signal(void);

UMP_END_C_

#endif
