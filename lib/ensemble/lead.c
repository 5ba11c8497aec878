/*
 * Rank 0 keeps the ledger. Its own trials run on a second thread, so that a slow batch here never
 * keeps a fast rank waiting, and the calling thread is the only one to use MPI.
 */
#include "ensemble/ranks.h"

#include "ensemble/engine.h"
#include "ensemble/ledger.h"
#include <semaphore.h>
#include <string.h>

/* The second thread owns `range` and `report` from `go` until `done`. An empty range ends it. */
struct hand {
    const struct ump_session *session;
    pthread_t thread;
    sem_t go, done;
    struct ump_trial_range range;
    struct ump_report report;
    bool busy;
};

struct leader {
    const struct ump_peers_ *peers;
    struct ump_ledger ledger;
    struct hand hand;
    int followers; /* that have not been dismissed */
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue; /* a signal came */
}

static void *run_leases(void *data)
{
    struct hand *hand = data;

    for (await(&hand->go); hand->range.count; await(&hand->go)) {
        ump_lease_run(hand->session, &hand->range, &hand->report);
        sem_post(&hand->done);
    }
    return NULL;
}

static void give_own_lease(struct leader *leader)
{
    struct hand *hand = &leader->hand;

    hand->range = ump_ledger_next(&leader->ledger, hand->report.wanted);
    hand->busy = hand->range.count > 0;
    sem_post(&hand->go);
    if (!hand->busy)
        pthread_join(hand->thread, NULL);
}

static void start_hand(struct leader *leader)
{
    struct ump_session *session = &leader->ledger.session;
    struct hand *hand = &leader->hand;

    hand->session = session;
    hand->report.wanted = ump_engine_batch(session->ensemble);

    const int error = pthread_create(&hand->thread, NULL, run_leases, hand);

    if (error)
        ump_outcome_note(&session->outcome,
                         ump_ensemble_fail(session->ensemble, UMP_ERR_NOMEM,
                                           "cannot start a thread: %s", strerror(error)));
    else
        give_own_lease(leader);
}

static void take_own_lease(struct leader *leader)
{
    struct ump_session *session = &leader->ledger.session;
    const struct hand *hand = &leader->hand;

    ump_outcome_note(&session->outcome, ump_outcome_deliver(&hand->report.outcome));
    ump_ledger_enter(&leader->ledger, hand->range, session->totals);
    ump_ledger_tend(&leader->ledger, true);
    give_own_lease(leader);
}

/* Only the first failure is logged, as a thousand ranks may have the same one. */
static void blame(struct leader *leader, int rank, ump_status status, const char *cause)
{
    struct ump_outcome *outcome = &leader->ledger.session.outcome;

    if (outcome->status && outcome->status != UMP_ERR_STOPPED)
        return;
    ump_meter_hide(&leader->ledger.meter);
    ump_outcome_note(outcome, ump_fail(status, "rank %d: %s", rank, cause));
}

static void take_report(struct leader *leader, int rank, const struct ump_outcome *theirs,
                        const struct ump_snapshot *snapshot)
{
    struct ump_session *session = &leader->ledger.session;
    char cause[UMP_MESSAGE_SIZE];

    if (theirs->status == UMP_ERR_STOPPED)
        ump_outcome_stop(&session->outcome, theirs->signal);
    else if (theirs->status)
        blame(leader, rank, theirs->status, theirs->message);
    if (!leader->ledger.started || !snapshot->totals)
        return;

    struct ump_difference difference =
        ump_parameters_compare(snapshot->parameters, session->parameters);

    if (!*difference.text && session->config.compare_trials)
        difference = ump_code_compare(session->ensemble, snapshot->code, session->code);
    if (*difference.text) {
        snprintf(cause, sizeof cause, "it differs from rank 0: %s", difference.text);
        blame(leader, rank, UMP_ERR_MISMATCH, cause);
    } else if (snapshot->words != session->ensemble->batch.all_words) {
        blame(leader, rank, UMP_ERR_MISMATCH, "it has another release of umpool");
    } else if (snapshot->finished.count) {
        ump_ledger_enter(&leader->ledger, snapshot->finished.items[0], snapshot->totals);
    }
}

static ump_status answer(struct leader *leader, int rank)
{
    struct ump_report report;
    struct ump_snapshot snapshot;
    ump_status status = ump_post_receive(leader->peers, rank, &report, sizeof report);

    if (status || (status = ump_post_receive_snapshot(leader->peers, rank, &snapshot)))
        return status;
    take_report(leader, rank, &report.outcome, &snapshot);
    ump_snapshot_release(&snapshot);

    struct ump_lease lease;

    memset(&lease, 0, sizeof lease); /* the padding is sent too */
    lease.range = ump_ledger_next(&leader->ledger, report.wanted);
    lease.fingerprint.trials = leader->ledger.fingerprint.trials;
    lease.fingerprint.hash = leader->ledger.fingerprint.hash;
    leader->followers -= !lease.range.count;
    return ump_post_send(leader->peers, rank, &lease, sizeof lease);
}

/* Returns a failure to reach the others, after which only this rank's own lease is waited for. */
static ump_status serve(struct leader *leader)
{
    ump_status status = UMP_OK;

    for (unsigned naps = 0; leader->hand.busy || (leader->followers && !status);) {
        int sender = -1;

        if (leader->hand.busy && !sem_trywait(&leader->hand.done)) {
            take_own_lease(leader);
            naps = 0;
        }
        if (leader->followers && !status) {
            status = ump_post_look(leader->peers, &sender);
            if (!status && sender >= 0)
                status = answer(leader, sender);
            ump_outcome_note(&leader->ledger.session.outcome, status);
        }
        ump_ledger_tend(&leader->ledger, !leader->hand.busy);
        if (sender < 0)
            ump_post_nap(&naps);
        else
            naps = 0;
    }
    return status;
}

static ump_status announce(const struct leader *leader)
{
    const struct ump_session *session = &leader->ledger.session;
    struct ump_snapshot whole = { 0 };
    ump_status status = UMP_OK;

    if (session->ensemble)
        whole = ump_snapshot_of(session, leader->ledger.fingerprint);
    for (int rank = 1; !status && rank < leader->peers->count; rank++) {
        status = ump_post_send(leader->peers, rank, &session->outcome, sizeof session->outcome);
        if (!status)
            status = ump_post_send_snapshot(leader->peers, rank, whole.totals ? &whole : NULL);
    }
    return status;
}

ump_status ump_ranks_lead(struct ump_ensemble *ensemble, const struct ump_run_config *config,
                          const struct ump_peers_ *peers)
{
    struct leader leader = { .peers = peers, .followers = peers->count - 1 };
    struct ump_session *session = &leader.ledger.session;

    sem_init(&leader.hand.go, 0, 0);
    sem_init(&leader.hand.done, 0, 0);
    ump_ledger_open(&leader.ledger, ensemble, config, peers->count);
    if (leader.ledger.started)
        start_hand(&leader);

    const bool in_touch = !serve(&leader);

    ump_ledger_finish(&leader.ledger);
    if (in_touch)
        ump_outcome_note(&session->outcome, announce(&leader));
    ump_session_close(session);
    sem_destroy(&leader.hand.go);
    sem_destroy(&leader.hand.done);
    return ump_outcome_deliver(&session->outcome);
}
