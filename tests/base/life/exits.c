/* Frees and destroys while the process exits. */
#include "life.h"

#include <stdlib.h>

static struct cells home, away;
static struct ump_order *order;
static struct ump_ensemble *ensemble;
static bool left_to_the_destructor;

static void leave_things_behind(void)
{
#ifdef ON_DOUBLE
    EXPECT(!atexit(dbl_unload)); /* where cudart would register its own */
#endif
    home = make_cells(MANY);
    away = make_cells(MANY);
    raise_cells(&home);
    check_cells(&home);
    raise_cells(&away);
    order = rank_cells(&away);
    ensemble = make_ensemble();
    OK(ump_ensemble_run(ensemble));
    raise_cells(&away);
}

static void count_error(enum ump_log_level level, const char *message, void *errors)
{
    (void)message;
    *(unsigned *)errors += level == UMP_LOG_ERROR;
}

static void release_quietly(void)
{
    static unsigned errors;

    ump_set_log_handler(count_error, &errors);
    check_ensemble(ensemble);
    ump_ensemble_destroy(ensemble);
    ump_order_destroy(order);
    OK(ump_free(away.pool, away.list.head--));
    OK(ump_list_free(away.pool, &away.list));
    OK(ump_list_free(home.pool, &home.list));
    OK(ump_pool_destroy(away.pool));
    OK(ump_pool_destroy(home.pool));
    OK(ump_shutdown());
    EXPECT(errors == 0);
    check_machine();
}

static void use_and_release(void)
{
    exercise(&away);
    check_cells(&home);
    release_quietly();
}

/* Whether CUDA is really gone by now is up to cudart. */
static void read_and_release(void)
{
    const struct cell *cell = UMP_AT(const struct cell, home.pool, 1);

    if (cell || !backend_is("managed"))
        check_cells(&home);
    else
        EXPECT(ump_last_error() == UMP_ERR_LOST);
    release_quietly();
}

CASE(exit_handler_before_cuda_goes)
{
    leave_things_behind();
    EXPECT(!atexit(use_and_release));
}

/* C++ registers the destructor of a static object in the same way, before main. */
CASE(exit_handler_after_cuda_has_gone)
{
    EXPECT(!atexit(read_and_release));
    leave_things_behind();
}

__attribute__((destructor)) static void at_the_very_end(void)
{
    if (left_to_the_destructor)
        release_quietly();
}

CASE(destructor_after_cuda_has_gone)
{
    leave_things_behind();
    left_to_the_destructor = true;
}

CASE_FILE("exits", ALWAYS(exit_handler_before_cuda_goes), ALWAYS(exit_handler_after_cuda_has_gone),
          ALWAYS(destructor_after_cuda_has_gone))
