/* Makes a test of each case in each setting: [MACHINE/]BACKEND/POLICY/MEMORY/TOPIC/CASE. */
#include "conformance.h"

#include "machine.h"

#include <stdio.h>
#include <string.h>

#define MAX_CASES 256

struct test {
    char name[160];
    const struct target *target;
    struct setting setting;
    const struct test_case *test_case;
};

struct block {
    struct block *next;
    max_align_t bytes[];
};

static struct {
    const char *topic;
    const struct test_case *test_case;
} all_cases[MAX_CASES];
static size_t case_count;

static struct block *blocks;
static uint64_t plan_seed;

void suite_add(const char *topic, const struct test_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++, case_count++) {
        require(case_count < MAX_CASES, "raise MAX_CASES");
        all_cases[case_count].topic = topic;
        all_cases[case_count].test_case = &cases[i];
    }
}

bool uses_backend(const struct setting *setting, const char *backend)
{
    return !strcmp(setting->backend, backend);
}

bool uses_policy(const struct setting *setting, const char *policy)
{
    return !strcmp(setting->policy, policy);
}

bool memory_is_short(const struct setting *setting)
{
    return setting->limited && !uses_backend(setting, "host");
}

void *scratch(size_t count, size_t size)
{
    struct block *block = calloc(1, sizeof *block + count * size);

    require(block, "out of memory");
    block->next = blocks;
    blocks = block;
    return block->bytes;
}

/* No plan may give a wrong result, however little sense it makes. */
static void plan_at_random(const struct ump_facts *facts, struct ump_plan *plan)
{
    uint64_t seed = random_hash(__atomic_add_fetch(&plan_seed, 1, __ATOMIC_RELAXED));

    (void)facts;
    plan->prefer = (enum ump_prefer)random_below(&seed, 3);
    plan->move = (enum ump_move)random_below(&seed, 3);
    plan->read_mostly = random_below(&seed, 2);
    plan->write_back = random_below(&seed, 2);
    plan->keep = random_below(&seed, 2);
    plan->why = "chance";
}

static void run_one(void **state)
{
    const struct test *test = *state;
    const struct setting *setting = &test->setting;
    char limit[32];

    machine_begin(test->target);
    fixture_begin(setting->backend);
    snprintf(limit, sizeof limit, "%d", DEVICE_LIMIT);
    set_option("UMPOOL_POLICY", setting->policy);
    set_option("UMPOOL_CHUNK", setting->chunk);
    set_option("UMPOOL_DEVICE_LIMIT", setting->limited ? limit : NULL);
    set_option("UMPOOL_RESERVE", "16M");
    plan_seed = setting->seed;
    test->test_case->run(setting);
    fixture_end();
    machine_end();
}

static int clean_up(void **state)
{
    while (blocks) {
        struct block *block = blocks;

        blocks = block->next;
        free(block);
    }
    return fixture_abandon(state);
}

static size_t add_setting(struct test *tests, const struct target *target, struct setting setting)
{
    size_t count = 0;

    for (size_t i = 0; i < case_count; i++) {
        const struct test_case *test_case = all_cases[i].test_case;
        struct test *test = &tests[count];

        if (test_case->applies && !test_case->applies(&setting))
            continue;
        *test = (struct test){ .target = target, .setting = setting, .test_case = test_case };
        snprintf(test->name, sizeof test->name, "%s%s%s/%s/%s/%s/%s", setting.machine,
                 *setting.machine ? "/" : "", setting.backend, setting.policy,
                 setting.limited ? "limited" : "roomy", all_cases[i].topic, test_case->name);
        count++;
    }
    return count;
}

static size_t list_tests(struct test *tests, uint64_t seed)
{
    static const char *const chunks[] = { "64K", "16K", "100K" };
    unsigned index = 0;
    size_t count = 0;

    for (const struct target *target = machine_targets; target->backend; target++)
        for (size_t policy = 0; ump_policy_name(policy); policy++)
            for (int limited = 0; limited < 2; limited++, index++) {
                struct setting setting = {
                    .machine = target->machine,
                    .backend = target->backend,
                    .policy = ump_policy_name(policy),
                    .chunk = chunks[index % COUNT_OF(chunks)],
                    .limited = limited,
                    .index = index,
                    .seed = random_hash(seed << 16 | index),
                };

                count += add_setting(tests + count, target, setting);
            }
    return count;
}

static size_t count_settings(void)
{
    size_t targets = 0, policies = 0;

    while (machine_targets[targets].backend)
        targets++;
    while (ump_policy_name(policies))
        policies++;
    return targets * policies * 2;
}

int main(int argc, char **argv)
{
    const char *seed = getenv("TEST_SEED");
    struct CMUnitTest *units;
    struct test *tests;
    size_t most, count;
    int failures;

    select_tests(argc, argv);
    assert_ok(ump_policy_register("random", plan_at_random));
    most = count_settings() * case_count;
    require(most, "there are no tests");
    tests = calloc(most, sizeof *tests);
    units = calloc(most, sizeof *units);
    require(tests && units, "out of memory");
    count = list_tests(tests, seed ? strtoull(seed, NULL, 10) : 1);
    for (size_t i = 0; i < count; i++)
        units[i] = (struct CMUnitTest){ tests[i].name, run_one, NULL, clean_up, &tests[i] };
    failures = _cmocka_run_group_tests("conformance", units, count, NULL, NULL);
    free(units);
    free(tests);
    return failures != 0;
}
