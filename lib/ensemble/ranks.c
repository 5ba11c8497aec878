/* What libumpool-mpi calls. */
#include "ensemble/ranks.h"

#include "memory/backend.h"

ump_status ump_ensemble_run_among_(struct ump_ensemble *ensemble,
                                   const struct ump_run_config *config,
                                   const struct ump_peers_ *peers)
{
    if (peers->count == 1)
        return ump_ensemble_run_with(ensemble, config);
    return peers->rank ? ump_ranks_follow(ensemble, config, peers)
                       : ump_ranks_lead(ensemble, config, peers);
}

/* A rank that is told to use the CPU, or one GPU, must not be counted on another. */
static ump_status look_around(struct ump_visible_gpus *outlook, int *chosen)
{
    const struct ump_backend *asked;
    struct ump_runtime *runtime;
    ump_status status = ump_runtime_get(&runtime);

    if (status)
        return status;

    const struct ump_options *options = &runtime->platform.options;

    status =
        ump_backend_asked(options->backend, &(struct ump_backend_request){ .pool = "" }, &asked);
    if (status || asked == &ump_backend_host)
        return status;
    ump_platform_visible_gpus(&runtime->platform, outlook);
    if (options->device >= 0 && options->device < outlook->count) {
        *chosen = options->device;
        outlook->gpus[0] = outlook->gpus[*chosen];
        outlook->count = 1;
    }
    return UMP_OK;
}

static ump_status place_all(const struct ump_peers_ *peers, const struct ump_visible_gpus *own,
                            int *card)
{
    struct ump_visible_gpus *outlooks = calloc((size_t)peers->count, sizeof *outlooks);
    int *cards = calloc((size_t)peers->count, sizeof *cards);
    ump_status status = UMP_OK;

    if (!outlooks || !cards)
        status = ump_fail(UMP_ERR_NOMEM, "out of memory while choosing the ranks' GPUs");
    for (int rank = 1; !status && rank < peers->count; rank++)
        status = ump_post_receive(peers, rank, &outlooks[rank], sizeof *outlooks);
    if (!status) {
        outlooks[0] = *own;
        ump_place_processes(outlooks, peers->count, cards);
        *card = cards[0];
    }
    for (int rank = 1; !status && rank < peers->count; rank++)
        status = ump_post_send(peers, rank, &cards[rank], sizeof *cards);
    free(outlooks);
    free(cards);
    return status;
}

ump_status ump_device_among_(const struct ump_peers_ *peers, int *device)
{
    struct ump_visible_gpus outlook = { 0 };
    int card = -1, chosen = -1;
    /* A rank that fails here still takes part, so that the others do not wait for it. */
    const ump_status own = look_around(&outlook, &chosen);
    ump_status status;

    if (!peers->rank)
        status = place_all(peers, &outlook, &card);
    else if (!(status = ump_post_send(peers, 0, &outlook, sizeof outlook)))
        status = ump_post_receive(peers, 0, &card, sizeof card);
    if (!status && card >= 0) {
        *device = chosen >= 0 ? chosen : card;
        ump_log(UMP_LOG_INFO, "rank %d of this machine takes GPU %d, at %s", peers->rank, *device,
                outlook.gpus[card].pci_bus_id);
    }
    return status ? status : own;
}
