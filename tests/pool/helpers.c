/* Each form of kernel calls helpers of its own. types.sh defines MARK as nothing, to forget it. */
#include <umpool/kernel.h>
#include <umpool/trial.h>

#ifndef MARK
#define MARK UMP_HOST_DEVICE
#endif

struct node {
    int value;
    ump_ref next;
};

#define HELPERS(form)                               \
    static MARK int direct_##form(int x)            \
    {                                               \
        return x + 1;                               \
    }                                               \
    static MARK int indirect_##form(int x)          \
    {                                               \
        return x * 3;                               \
    }                                               \
    static UMP_HOST_DEVICE int marked_##form(int x) \
    {                                               \
        return indirect_##form(x);                  \
    }
#define CALL(form, x) (direct_##form(x) + marked_##form(x))

HELPERS(map)
HELPERS(each)
HELPERS(team)
HELPERS(along)
HELPERS(predicate)
HELPERS(operator)
HELPERS(trial)

UMP_MAP(by_map, struct node, node, int, x)
{
    node->value = CALL(map, x);
}

UMP_EACH(by_each, struct node, node, int, x)
{
    node->value = CALL(each, x);
}

UMP_TEAM(by_team, struct node, node, int, x, 32)
{
    node->value = CALL(team, x);
}

UMP_ALONG(by_along, struct node, node, int, x)
{
    node->value = CALL(along, x);
}

UMP_PREDICATE(by_predicate, struct node, node, int, x)
{
    return node->value == CALL(predicate, x);
}

UMP_OPERATOR(by_operator, int, a, b, 0)
{
    return a + CALL(operator, b);
}

UMP_TRIAL(by_trial, trial, struct node, next, int, x)
{
    ump_record_int(trial, 0, CALL(trial, *x));
}
