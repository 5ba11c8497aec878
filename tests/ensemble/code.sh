#!/usr/bin/env bash
# A checkpoint knows the code that wrote it, even where the first trials show no change.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

export UMPOOL_BACKEND=host
read -ra flags < <(PKG_CONFIG_PATH=$top_builddir pkg-config --cflags --libs umpool)

cat >loss.c <<'END'
double variable = VARIABLE;
double rare_loss(void) { return variable * CONSTANT; }
END
cat >main.c <<'END'
#include <umpool/trial.h>
struct node { ump_ref next; };
double rare_loss(void);
UMP_TRIAL(claim, trial, struct node, next, int, unused)
{
    ump_record_real(trial, 0, trial->number == 900 ? rare_loss() : 1);
}
int main(void)
{
    const struct ump_tally_config loss = { .name = "loss" };
    struct ump_ensemble_config config = UMP_ENSEMBLE_CONFIG;
    struct ump_run_config run = UMP_RUN_CONFIG;
    struct ump_ensemble *claims;
    struct ump_ensemble_info info;
    struct ump_tally tally;

    config.trials = 1000, config.tallies = &loss, config.tally_count = 1;
    run.checkpoint = "run.ck";
    if (claim(&config, 0, &claims) || ump_ensemble_run_with(claims, &run) ||
        ump_ensemble_tally(claims, 0, &tally) || ump_ensemble_info(claims, &info))
        return 1;
    printf("%g %s\n", tally.max, info.batches ? "ran" : "resumed");
    return 0;
}
END

compile() {
    # shellcheck disable=SC2086  # CC may be several words
    exits 0 ${CC:-cc} -O1 "$@"
}

# build PROGRAM VARIABLE CONSTANT [FLAG...]
build() {
    compile main.c loss.c -DVARIABLE="$2" -DCONSTANT="$3" "${@:4}" "${flags[@]}" -lm -o "$1"
}

build_library() {
    compile -shared -fPIC loss.c -DVARIABLE=3 -DCONSTANT="$1" -o libloss.so
}

is_refused() {
    cp run.ck before.ck && refuses 1 "other code wrote it" "$1" && cmp -s run.ck before.ck
}

a_rebuild_resumes() {
    build rebuilt 3 2.5 -g && prints '^7.5 resumed$' ./rebuilt
}

a_change_is_refused() {
    build changed "$@" && is_refused ./changed
}

the_message_tells_how_to_accept() {
    local setting
    is_refused ./changed && setting=$(grep -o 'UMPOOL_ACCEPT_CODE=[0-9a-f]*' err) &&
        UMPOOL_ACCEPT_CODE=0123456789abcdef is_refused ./changed &&
        prints '^7.5 resumed$' env "$setting" ./changed && prints '^7.5 resumed$' ./changed &&
        refuses 1 "other code wrote it" env "$setting" ./first
}

a_changed_library_is_refused() {
    rm run.ck && build_library 2.5 &&
        compile main.c -L. -lloss -Wl,-rpath,"$PWD" "${flags[@]}" -lm -o linked &&
        prints '^7.5 ran$' ./linked && build_library 2.5 && prints '^7.5 resumed$' ./linked &&
        build_library 3.5 && is_refused ./linked
}

build first 3 2.5 || exit
check "the first run" prints '^7.5 ran$' ./first
check "a rebuild with debug information resumes" a_rebuild_resumes
check "another constant is refused" a_change_is_refused 3 3.5
check "another initial value is refused" a_change_is_refused 4 2.5
check "the message tells how to accept that code alone" the_message_tells_how_to_accept
check "a changed shared library is refused" a_changed_library_is_refused
finish
