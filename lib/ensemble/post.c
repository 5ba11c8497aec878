#include "ensemble/post.h"

#include "base/log.h"
#include <stdlib.h>

static ump_status broken(const struct ump_peers_ *peers, const char *cause)
{
    return cause
               ? ump_fail(UMP_ERR_IO, "rank %d lost touch with the others: %s", peers->rank, cause)
               : UMP_OK;
}

ump_status ump_peers_failure_(ump_status status, const char *cause)
{
    return ump_fail(status, "%s", cause);
}

/* MPI's own waits spin, on a core that may have trials to run. */
void ump_post_nap(unsigned *naps)
{
    *naps += *naps < 50;
    nanosleep(&(struct timespec){ .tv_nsec = 20000L * *naps }, NULL);
}

ump_status ump_post_send(const struct ump_peers_ *peers, int to, const void *data, size_t bytes)
{
    return broken(peers, peers->send(peers->context, to, data, bytes));
}

ump_status ump_post_look(const struct ump_peers_ *peers, int *sender)
{
    size_t bytes;

    return broken(peers, peers->probe(peers->context, UMP_ANY_PEER_, sender, &bytes));
}

static const char *await(const struct ump_peers_ *peers, int from, size_t *bytes)
{
    for (unsigned naps = 0;; ump_post_nap(&naps)) {
        int sender;
        const char *cause = peers->probe(peers->context, from, &sender, bytes);

        if (cause || sender >= 0)
            return cause;
    }
}

ump_status ump_post_receive(const struct ump_peers_ *peers, int from, void *data, size_t bytes)
{
    size_t coming;
    const char *cause = await(peers, from, &coming);

    if (!cause && coming != bytes)
        cause = "they are in another call, or have another release of umpool";
    return broken(peers, cause ? cause : peers->receive(peers->context, from, data, bytes));
}

ump_status ump_post_send_snapshot(const struct ump_peers_ *peers, int to,
                                  const struct ump_snapshot *snapshot)
{
    if (!snapshot)
        return ump_post_send(peers, to, "", 0);

    const struct ump_bytes bytes = ump_snapshot_encode(snapshot);
    const ump_status status = bytes.data ? ump_post_send(peers, to, bytes.data, bytes.size)
                                         : broken(peers, "memory ran out");

    free(bytes.data);
    return status;
}

ump_status ump_post_receive_snapshot(const struct ump_peers_ *peers, int from,
                                     struct ump_snapshot *snapshot)
{
    const char *why = "memory ran out";
    size_t bytes = 0;
    const char *cause = await(peers, from, &bytes);
    char *data = cause ? NULL : malloc(bytes + 1);

    *snapshot = (struct ump_snapshot){ 0 };
    if (!cause)
        cause = data ? peers->receive(peers->context, from, data, bytes) : why;
    if (!cause && bytes && ump_snapshot_decode(data, bytes, snapshot, &why))
        cause = why;
    free(data);
    return broken(peers, cause);
}
