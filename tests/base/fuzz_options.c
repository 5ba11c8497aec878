/* Each line of the input, after "UMPOOL_", is an entry of the environment. */
#include "tests/support/fuzz/target.h"

#include "base/options.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_ENTRIES 16

static void fill(char **entries, const char *text, size_t size)
{
    for (size_t at = 0, count = 0; at < size && count < MOST_ENTRIES; count++) {
        const char *end = memchr(text + at, '\n', size - at);
        const size_t length = end ? (size_t)(end - text) - at : size - at;

        entries[count] = calloc(1, sizeof "UMPOOL_" + length);
        insist(entries[count]);
        memcpy(stpcpy(entries[count], "UMPOOL_"), text + at, length);
        at += length + 1;
    }
}

/* The rules for policies and back ends are read only as a pool is made. */
static void use_a_pool(void)
{
    struct ump_pool_config config = UMP_POOL_CONFIG_UNLINKED(uint64_t);
    struct ump_pool *pool;

    config.name = "zones";

    const ump_status status = ump_pool_create(&config, &pool);

    if (status) {
        insist(status == UMP_ERR_OPTION || status == UMP_ERR_UNSUPPORTED);
        insist_on_plain(ump_last_message());
    } else {
        uint64_t *node = UMP_AT(uint64_t, pool, ump_alloc(pool));

        insist(node);
        *node = 1;
        insist(ump_pool_destroy(pool) == UMP_OK);
    }
    insist(ump_shutdown() == UMP_OK);
}

static void read_options(void)
{
    struct ump_options options;
    const ump_status status = ump_options_read(&options);

    if (status) {
        insist(status == UMP_ERR_OPTION && !strncmp(ump_last_message(), "UMPOOL_", 7));
        insist_on_plain(ump_last_message());
        return;
    }
    insist(options.chunk >= 4096 && options.reserve >= 4096);
    insist(!options.device_limit || options.device_limit >= 4096);
    insist(ump_options_device(&options, "pool") >= UMP_CURRENT_DEVICE &&
           options.numa >= UMP_NUMA_OFF);
    insist(options.log >= UMP_LOG_OFF && options.log <= UMP_LOG_DEBUG);

    /* The input must not choose a file to be written. */
    if (!options.trace)
        use_a_pool();
    ump_options_release(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *entries[MOST_ENTRIES + 1] = { 0 }, **before = environ;

    hear_messages();
    fill(entries, (const char *)data, size);
    environ = entries;
    read_options();
    environ = before;
    for (char **entry = entries; *entry; entry++)
        free(*entry);
    return 0;
}
