/* Lends pools to the user's own work on the user's own stream. */
#include "launch/audit.h"
#include "launch/stock.h"

#include "os/process.h"
#include "pool/hazards.h"
#include "pool/loss.h"
#include <stdlib.h>

struct loan {
    struct ump_party party;
    ump_stream stream;
    double opened;
    const struct ump_bracket *bracket;
    struct loan *next_open;
};

/* A bracket arrives uninitialised, so only this list can tell that it is open already. */
UMP_PROCESS_LOCK(open_lock);
static struct loan *open_loans;

static bool is_open(const struct ump_bracket *bracket)
{
    pthread_mutex_lock(&open_lock);

    const struct loan *loan = open_loans;

    while (loan && (loan->bracket != bracket || bracket->state_ != loan))
        loan = loan->next_open;
    pthread_mutex_unlock(&open_lock);
    return loan != NULL;
}

static void set_open(struct loan *loan, bool open)
{
    struct loan **link = &open_loans;

    pthread_mutex_lock(&open_lock);
    if (open)
        loan->next_open = *link;
    while (!open && *link != loan)
        link = &(*link)->next_open;
    *link = open ? loan : loan->next_open;
    pthread_mutex_unlock(&open_lock);
}

static struct ump_pool *first_pool(const struct loan *loan)
{
    return loan->party.of_use[0]->pool;
}

/* A replay would run none of umpool's code, so the host could be left with stale nodes. */
static ump_status refuse_capture(struct loan *loan, const char *call)
{
    bool capturing = false;
    int error = loan->party.device->cuda->is_capturing(loan->stream, &capturing);

    if (error)
        return ump_party_explain(&loan->party, error);
    if (!capturing)
        return UMP_OK;
    return ump_pool_fail(first_pool(loan), UMP_ERR_UNSUPPORTED,
                         "%s cannot be captured; capture and replay the graph between ump_begin "
                         "and ump_end",
                         call);
}

static ump_status lend(struct loan *loan, struct ump_view *views)
{
    struct ump_party *party = &loan->party;
    ump_status status = refuse_capture(loan, "ump_begin");
    int error = 0;

    if (status || (status = ump_party_admit(party, UMP_SIDE_DEVICE)) ||
        (status = ump_party_acquire(party, views)))
        return status;
    error = ump_stock(party, NULL);
    if (!error && !(error = ump_party_watch(party, views)))
        ump_audit_open(party);
    for (unsigned i = 0; i < party->members && !error; i++)
        error =
            ump_hazards_lend(party->member[i].pool, party->member[i].request.access, loan->stream);
    if (error)
        ump_audit_close(party);
    ump_party_release(party, !error);
    if (error)
        return ump_party_explain(party, error);
    ump_party_hold(party, UMP_SIDE_DEVICE);
    party->device->last_kernel = party->name;
    return UMP_OK;
}

static ump_status need_gpu(const struct ump_party *party)
{
    for (unsigned i = 0; i < party->members; i++) {
        const struct ump_pool *pool = party->member[i].pool;

        if (!pool->device)
            return ump_pool_fail(pool, UMP_ERR_UNSUPPORTED,
                                 "a bracket needs a GPU, but it has the host back end: %s",
                                 pool->stats.backend_reason);
    }
    return UMP_OK;
}

static ump_status begin(struct loan *loan, const struct ump_uses *uses, struct ump_view *views)
{
    struct ump_party *party = &loan->party;
    ump_status status = ump_party_form(party, "a bracket", uses);
    struct ump_guard guard;

    if (status || (status = need_gpu(party)))
        return status;
    loan->opened = ump_seconds();
    ump_party_lock(party);

    int error = ump_device_enter(party->device, &guard);

    status = error ? ump_party_explain(party, error) : lend(loan, views);
    if (!error)
        ump_device_leave(party->device, &guard);
    ump_party_unlock(party);
    return status;
}

ump_status ump_begin_(struct ump_bracket *bracket, const struct ump_uses *uses,
                      struct CUstream_st *stream)
{
    if (!bracket)
        return ump_fail(UMP_ERR_INVALID, "ump_begin: the bracket is NULL");
    if (is_open(bracket))
        return ump_fail(UMP_ERR_BUSY, "ump_begin: the bracket is open already; call ump_end first");

    struct loan *loan = malloc(sizeof *loan);

    *bracket = (struct ump_bracket){ 0 };
    if (!loan)
        return ump_remember_for_wait(ump_fail(UMP_ERR_NOMEM, "ump_begin: out of memory"));
    loan->stream = stream;

    ump_status status = begin(loan, uses, bracket->view);

    if (status) {
        *bracket = (struct ump_bracket){ 0 };
        free(loan);
        return ump_remember_for_wait(status);
    }
    bracket->state_ = loan;
    loan->bracket = bracket;
    set_open(loan, true);
    return UMP_OK;
}

/* If the stream's end cannot be marked, waiting for it here does as well. */
static int mark_end(struct loan *loan)
{
    struct ump_party *party = &loan->party;
    int error = 0;

    for (unsigned i = 0; i < party->members && !error; i++)
        error =
            ump_hazards_fence(party->member[i].pool, party->member[i].request.access, loan->stream);
    return error ? UMP_RETRY_ONCE(party->device, party->device->cuda->stream_sync(loan->stream))
                 : 0;
}

/* `error` is from entering the device, or from marking the end. */
static ump_status take_back(struct loan *loan, int error)
{
    struct ump_party *party = &loan->party;

    for (unsigned i = 0; error && i < party->members; i++)
        if (party->member[i].request.access & UMP_WRITE)
            ump_loss_declare(party->member[i].pool, error);
    ump_audit_close(party);
    ump_party_let_go(party, UMP_SIDE_DEVICE);
    /* A host that read meanwhile must come by the log again. */
    for (unsigned i = 0; i < party->members; i++)
        ump_close_gates(party->member[i].pool);
    return error ? ump_party_explain(party, error) : ump_party_check(party);
}

ump_status ump_end(struct ump_bracket *bracket)
{
    struct loan *loan = bracket ? bracket->state_ : NULL;
    struct ump_guard guard;

    if (!loan)
        return ump_fail(UMP_ERR_INVALID, "ump_end: the bracket is not open");

    struct ump_party *party = &loan->party;

    ump_party_lock(party);

    int error = ump_device_enter(party->device, &guard);

    ump_device_give_up(party->device, error);

    bool capturing = !error && refuse_capture(loan, "ump_end") == UMP_ERR_UNSUPPORTED;
    ump_status status =
        capturing ? UMP_ERR_UNSUPPORTED : take_back(loan, error ? error : mark_end(loan));

    if (!error)
        ump_device_leave(party->device, &guard);
    if (!capturing)
        ump_trace_add(party->device->trace,
                      &(struct ump_span){ .name = "bracket",
                                          .category = "launch",
                                          .pool = first_pool(loan)->name,
                                          .start = loan->opened,
                                          .seconds = ump_seconds() - loan->opened });
    ump_party_unlock(party);
    if (capturing)
        return status;
    *bracket = (struct ump_bracket){ 0 };
    set_open(loan, false);
    free(loan);
    return ump_remember_for_wait(status);
}
