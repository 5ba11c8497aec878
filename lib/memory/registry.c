#include "memory/registry.h"

#include "base/log.h"
#include "base/options.h"
#include "os/process.h"
#include "policies/policies.h"
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define MAX_POLICIES 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

/* Outside the runtime, so that registering does not read the environment. Entries never change. */
static struct ump_named_policy registered[MAX_POLICIES];
static _Atomic size_t registered_count;
UMP_PROCESS_LOCK(adding);

/* The built-in policies come first. NULL past the end. */
static const struct ump_named_policy *entry_at(size_t index)
{
    if (index < ump_built_in_policy_count)
        return &ump_built_in_policies[index];
    index -= ump_built_in_policy_count;
    return index < registered_count ? &registered[index] : NULL;
}

static const struct ump_named_policy *find(struct ump_text name)
{
    const struct ump_named_policy *entry = entry_at(0);

    for (size_t i = 1; entry && !ump_text_is(name, entry->name); i++)
        entry = entry_at(i);
    return entry;
}

static ump_status add(const char *name, ump_policy_function decide)
{
    const struct ump_named_policy *known = find(ump_text_of(name));

    if (known && known->decide == decide)
        return UMP_OK;
    if (known)
        return ump_fail(UMP_ERR_INVALID, "there is already a policy named '%s'", known->name);
    if (ump_built_in_policy_count + registered_count == MAX_POLICIES)
        return ump_fail(UMP_ERR_FULL, "no room for policy '%s': there are %d already", name,
                        MAX_POLICIES);
    memcpy(registered[registered_count].name, name, strlen(name) + 1);
    registered[registered_count].decide = decide;
    registered_count++;
    return UMP_OK;
}

ump_status ump_policy_register(const char *name, ump_policy_function decide)
{
    if (!name || !decide)
        return ump_fail(UMP_ERR_INVALID, "a policy needs a name and a function");

    size_t length = strspn(name, NAME_CHARACTERS);

    if (!length || name[length] || length >= sizeof registered->name)
        return ump_fail(UMP_ERR_INVALID,
                        "policy name '%s' must be 1 to 31 letters, digits, '-' or '_'", name);
    pthread_mutex_lock(&adding);
    ump_status status = add(name, decide);
    pthread_mutex_unlock(&adding);
    return status;
}

const char *ump_policy_name(size_t index)
{
    const struct ump_named_policy *entry = entry_at(index);

    return entry ? entry->name : NULL;
}

ump_policy_function ump_policy_find(const char *name)
{
    const struct ump_named_policy *entry = find(ump_text_of(name));

    return entry ? entry->decide : NULL;
}

static ump_status require_known(const char *pool, const char *source, struct ump_text name)
{
    char names[UMP_MESSAGE_SIZE] = "";

    if (!name.length || find(name))
        return UMP_OK;
    for (size_t i = 0; entry_at(i); i++)
        ump_text_list_add(names, sizeof names, entry_at(i)->name);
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

    const struct ump_named_policy *entry = find(wanted.length ? wanted : ump_text_of(asked));

    if (!entry)
        entry = &ump_built_in_policies[0];
    *decide = entry->decide;
    *name = entry->name;
    return UMP_OK;
}
