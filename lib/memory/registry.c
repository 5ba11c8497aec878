#include "memory/registry.h"

#include "base/log.h"
#include "base/options.h"
#include "os/process.h"
#include "policies/policies.h"
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define BUILT_IN 7
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

struct entry {
    char name[32];
    ump_policy_function decide;
};

/* Outside the runtime, so that registering does not read the environment. Entries never change. */
static struct entry entries[64] = {
    { "auto", ump_policy_auto },
    { "demand", ump_policy_demand },
    { "prefetch", ump_policy_prefetch },
    { "resident", ump_policy_resident },
    { "read-mostly", ump_policy_read_mostly },
    { "zero-copy", ump_policy_zero_copy },
    { "stream", ump_policy_stream },
};
static _Atomic size_t entry_count = BUILT_IN;
UMP_PROCESS_LOCK(adding);

static const struct entry *find(struct ump_text name)
{
    for (size_t i = 0, count = entry_count; i < count; i++)
        if (ump_text_is(name, entries[i].name))
            return &entries[i];
    return NULL;
}

static ump_status add(const char *name, ump_policy_function decide)
{
    const struct entry *known = find(ump_text_of(name));

    if (known && known->decide == decide)
        return UMP_OK;
    if (known)
        return ump_fail(UMP_ERR_INVALID, "there is already a policy named '%s'", known->name);
    if (entry_count == UMP_COUNT(entries))
        return ump_fail(UMP_ERR_FULL, "no room for policy '%s': there are %zu already", name,
                        UMP_COUNT(entries));
    memcpy(entries[entry_count].name, name, strlen(name) + 1);
    entries[entry_count].decide = decide;
    entry_count++;
    return UMP_OK;
}

ump_status ump_policy_register(const char *name, ump_policy_function decide)
{
    if (!name || !decide)
        return ump_fail(UMP_ERR_INVALID, "a policy needs a name and a function");

    size_t length = strspn(name, NAME_CHARACTERS);

    if (!length || name[length] || length >= sizeof entries->name)
        return ump_fail(UMP_ERR_INVALID,
                        "policy name '%s' must be 1 to 31 letters, digits, '-' or '_'", name);
    pthread_mutex_lock(&adding);
    ump_status status = add(name, decide);
    pthread_mutex_unlock(&adding);
    return status;
}

const char *ump_policy_name(size_t index)
{
    return index < entry_count ? entries[index].name : NULL;
}

ump_policy_function ump_policy_find(const char *name)
{
    const struct entry *entry = find(ump_text_of(name));

    return entry ? entry->decide : NULL;
}

static ump_status require_known(const char *pool, const char *source, struct ump_text name)
{
    char names[UMP_MESSAGE_SIZE] = "";

    if (!name.length || find(name))
        return UMP_OK;
    for (size_t i = 0; i < entry_count; i++)
        ump_text_list_add(names, sizeof names, entries[i].name);
    return ump_fail(UMP_ERR_OPTION, "pool '%s': %s has '%.*s', but the policies are %s", pool,
                    source, UMP_TEXT_ARGS(name), names);
}

ump_status ump_registry_choose(const char *rules, const char *pool, const char *asked,
                               ump_policy_function *decide, const char **name)
{
    struct ump_text rest = ump_text_of(rules), wanted = ump_rules_find(rules, pool);
    ump_status status = require_known(pool, "its config", ump_text_of(asked));

    for (struct ump_rule rule; !status && ump_rules_next(&rest, &rule);)
        status = require_known(pool, "UMPOOL_POLICY", rule.value);
    if (status)
        return status;

    const struct entry *entry = find(wanted.length ? wanted : ump_text_of(asked));

    if (!entry)
        entry = &entries[0];
    *decide = entry->decide;
    *name = entry->name;
    return UMP_OK;
}
