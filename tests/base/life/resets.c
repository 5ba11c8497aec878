/* A context that ends under the library. These run on the double only. */
#include "life.h"

#include "plugin.h"
#include "tests/fake_cuda/double.h"

CASE(reset_under_live_pools)
{
    struct cells home = make_cells(MANY), away = make_cells(MANY), fresh;
    struct ump_ensemble *ensemble = make_ensemble();

    exercise(&home);
    raise_cells(&away);

    struct ump_order *order = rank_cells(&away);

    raise_cells(&away);
    EXPECT(!cudaDeviceReset());
    EXPECT(!UMP_AT(const struct cell, away.pool, 1) && ump_last_error() == UMP_ERR_LOST);
    EXPECT(last_message_has("cudaDeviceReset"));
    EXPECT(ump_order_nth(order, 0) == UMP_NIL && ump_last_error() == UMP_ERR_LOST);
    EXPECT(ump_wait() == UMP_ERR_LOST);
    EXPECT(ump_ensemble_run(ensemble) == UMP_ERR_DEVICE && last_message_has("cudaDeviceReset"));
    if (backend_is("managed")) {
        EXPECT(!UMP_AT(const struct cell, home.pool, 1) && ump_last_error() == UMP_ERR_LOST);
    } else {
        check_cells(&home);
        EXPECT(add_to_cells(home.pool, 1) == UMP_ERR_DEVICE && last_message_has("cudaDeviceReset"));
        check_cells(&home);
        EXPECT(ump_wait() == UMP_ERR_LOST);
    }

    fresh = make_cells(MANY);
    EXPECT(backend_is(stats_for(&fresh).backend));
    EXPECT(ump_wait() == (backend_is("managed") ? UMP_OK : UMP_ERR_DEVICE));
    ump_ensemble_destroy(ensemble);
    ump_order_destroy(order);
    EXPECT(ump_pool_destroy(away.pool) == UMP_ERR_LOST);
    EXPECT(ump_pool_destroy(home.pool) == (backend_is("managed") ? UMP_ERR_LOST : UMP_OK));
    exercise(&fresh);
    finish_cells(&fresh);
    OK(ump_shutdown());
    EXPECT(dbl_leaks() == 0);
}

CASE(reset_with_nothing_to_lose)
{
    for (int round = 0; round < 3; round++) {
        struct cells cells = make_cells(FEW);

        exercise(&cells);
        EXPECT(backend_is(stats_for(&cells).backend) && !stats_for(&cells).cpu_launches);
        finish_cells(&cells);
        EXPECT(!cudaDeviceReset());
        OK(ump_wait());
    }
    OK(ump_shutdown());
}

CASE(fault_after_a_dlclose)
{
    struct cells cells = make_cells(FEW);

    raise_cells(&cells);
    EXPECT(run_plugin("bare"));
    dbl_fail_call(1, cudaErrorIllegalAddress);
    EXPECT(!UMP_AT(const struct cell, cells.pool, 1) && last_message_has("an unloaded kernel"));
    EXPECT(ump_pool_destroy(cells.pool) == UMP_ERR_LOST);
}

CASE_FILE("resets", ONLY_IF(on_mirror_or_managed, reset_under_live_pools),
          ONLY_IF(on_mirror_or_managed, reset_with_nothing_to_lose),
          ONLY_IF(on_mirror_or_managed, fault_after_a_dlclose))
