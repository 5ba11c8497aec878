#include "cuda/placement.h"

#include <string.h>

static int users_of(const struct ump_visible_gpu *card, const struct ump_visible_gpus *outlooks,
                    int count, const int *cards)
{
    int users = 0;

    for (int i = 0; i < count; i++)
        users += cards[i] >= 0 && !strcmp(outlooks[i].gpus[cards[i]].pci_bus_id, card->pci_bus_id);
    return users;
}

/* Processes without a card take one that has at most `busy` users. Returns how many are left. */
static int deal_cards(const struct ump_visible_gpus *outlooks, int count, int *cards, int busy,
                      bool only_near)
{
    int left = 0;

    for (int i = 0; i < count; i++) {
        for (int k = 0; k < outlooks[i].count && cards[i] < 0; k++) {
            const struct ump_visible_gpu *card = &outlooks[i].gpus[k];

            if ((card->near || !only_near) && users_of(card, outlooks, count, cards) <= busy)
                cards[i] = k;
        }
        left += cards[i] < 0 && outlooks[i].count > 0;
    }
    return left;
}

void ump_place_processes(const struct ump_visible_gpus *outlooks, int count, int *cards)
{
    for (int i = 0; i < count; i++)
        cards[i] = -1;
    /* mpirun binds the first ranks to one socket, and the other socket's GPUs must not idle. */
    for (int busy = 0; deal_cards(outlooks, count, cards, busy, true); busy++)
        deal_cards(outlooks, count, cards, busy, false);
}
