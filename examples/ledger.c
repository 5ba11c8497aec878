/* A running balance, which each entry takes from the one before, is computed all at once. */
#include "example.h"

static const char usage[] =
    "usage: ledger [ENTRIES [ACCOUNTS]]\n"
    "\n"
    "Posts ENTRIES (1000000) payments to ACCOUNTS (100) accounts, each a linked list. A scan "
    "finds\n"
    "the balance after every entry, and the results are compared with those of the serial loop.\n"
    "Exit status: 0 if they agree, 1 if not or for a failure, 2 for bad arguments.\n";

struct entry {
    int64_t amount, balance; /* in cents */
    ump_ref next;
};

struct ledger {
    struct ump_pool *entries;
    struct ump_list *accounts;
    size_t account_count;

    int64_t *closing;         /* by account */
    uint32_t first_overdraft; /* counts the entries of one account after another */
};

static uint32_t draw(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33);
}

/* Payments arrive in no order of account, so each list is strewn over the pool. */
static void post(struct ledger *l, uint64_t count)
{
    struct ump_pool_config config = UMP_POOL_CONFIG(struct entry, next);
    uint64_t seed = 1;

    config.name = "entries";
    must(ump_pool_create(&config, &l->entries), "create the pool");
    memset(l->accounts, 0, l->account_count * sizeof *l->accounts);
    while (count--) {
        struct ump_list *account = &l->accounts[draw(&seed) % l->account_count];
        const ump_ref ref = ump_alloc(l->entries);

        if (ref == UMP_NIL)
            must(ump_last_error(), "allocate an entry");
        *UMP_AT(struct entry, l->entries, ref) =
            (struct entry){ .amount = (int64_t)(draw(&seed) % 20001) - 9000 };
        must(ump_list_append(l->entries, account, ref), "post an entry");
    }
}

/* The parallel form of the loop in audit. On a GPU, no entry comes back for any of it. */
static void settle(struct ledger *l)
{
    const struct ump_field amount = UMP_FIELD(struct entry, amount);
    const struct ump_field balance = UMP_FIELD(struct entry, balance);
    struct ump_order *order;

    must(ump_order_create(UMP_LISTS(l->entries, l->accounts, l->account_count), &order),
         "rank the entries");
    must(ump_scan(order, UMP_INCLUSIVE, UMP_SUM, amount, balance), "compute the balances");
    must(ump_reduce(order, UMP_SUM, amount, l->closing, l->account_count * sizeof *l->closing),
         "close the accounts");
    must(ump_find(order, 0, balance, UMP_LESS, 0, &l->first_overdraft), "look for an overdraft");
    ump_order_destroy(order);
}

static void audit(const struct ledger *l)
{
    uint32_t rank = 0, first_overdraft = UMP_NO_RANK;

    for (size_t i = 0; i < l->account_count; i++) {
        int64_t balance = 0;

        UMP_FOREACH (const struct entry, e, l->entries, &l->accounts[i]) {
            balance += e->amount;
            if (e->balance != balance)
                errx(EXIT_FAILURE, "the balance is wrong at entry %" PRIu32, rank);
            if (balance < 0 && first_overdraft == UMP_NO_RANK)
                first_overdraft = rank;
            rank++;
        }
        if (l->closing[i] != balance)
            errx(EXIT_FAILURE, "the closing balance of account %zu is wrong", i);
    }
    if (l->first_overdraft != first_overdraft)
        errx(EXIT_FAILURE, "the first overdraft is wrong");
}

int main(int argc, char **argv)
{
    answer_help(argc, argv, usage, 2);

    const uint64_t count = argc > 1 ? parse_count("ENTRIES", argv[1], 100000000) : 1000000;
    struct ledger l = { .account_count =
                            argc > 2 ? parse_between("ACCOUNTS", argv[2], 1, 100000000) : 100 };
    int64_t total = 0;

    l.accounts = resize_array(NULL, l.account_count, sizeof *l.accounts);
    l.closing = resize_array(NULL, l.account_count, sizeof *l.closing);
    post(&l, count);
    settle(&l);
    audit(&l);
    for (size_t i = 0; i < l.account_count; i++)
        total += l.closing[i];
    must(ump_pool_destroy(l.entries), "destroy the pool");
    free(l.accounts);
    free(l.closing);

    printf("%" PRIu64 " entries in %zu accounts close at %" PRId64 " cents; ", count,
           l.account_count, total);
    if (l.first_overdraft == UMP_NO_RANK)
        puts("there is no overdraft");
    else
        printf("the first overdraft is at entry %" PRIu32 "\n", l.first_overdraft);
    return close_output();
}
