#!/usr/bin/env bash
# umpool doctor passes on every platform, and fails when something is broken.
# shellcheck source=tests/programs/tools/common.sh
source "${top_srcdir:?run this through make check}/tests/programs/tools/common.sh"

all=${#policies[@]}

without_a_gpu() {
    exits 0 "$umpool" doctor && lines 2 '^(mirror|managed) .* skipped: .' || return
    for policy in "${policies[@]}"; do
        lines 1 "^host +- +$policy +passed" || return
    done
}

on_profile() {
    DBL_PROFILE=$1 DBL_DEVICES=2 exits 0 "$on_double" doctor &&
        lines $((2 * all)) '^mirror +[01] .* passed$' &&
        lines $((2 * all * UMP_HAVE_MANAGED)) '^managed +[01] .* passed, with the advice read back'
}

ignores_settings() {
    UMPOOL_POLICY=nope UMPOOL_BACKEND=host UMPOOL_CHECK=1 UMPOOL_DEVICE_LIMIT=1M \
        exits 0 "$on_double" doctor && lines $(((2 + UMP_HAVE_MANAGED) * all)) '  passed' &&
        lines 1 'UMPOOL_BACKEND +host'
}

one_gpu() {
    DBL_DEVICES=2 UMPOOL_DEVICE=1 exits 0 "$on_double" doctor && lines "$all" '^mirror +1 ' &&
        lines 0 '^mirror +0 '
}

bad_option() {
    UMPOOL_NUMA=far exits 1 "$umpool" doctor && lines 1 "error: .*'far'" && lines "$all" '  passed'
}

wrong_result() {
    SKIP_ON=$1 exits 1 "$sabotaged" doctor && lines "$all" "FAILED in $2: wrong result"
}

crash() {
    CRASH_ON=mirror exits 1 "$on_double" doctor &&
        lines "$all" '^mirror .*FAILED in the first map: .*signal 9' &&
        lines $(((1 + UMP_HAVE_MANAGED) * all)) '^(host|managed) .*  passed'
}

crash_in_json() {
    CRASH_ON=host exits 1 "$sabotaged" --json doctor &&
        json 'not j["ok"] and [c["policy"] for c in j["checks"] if c["result"] == "failed" and
              "signal 9" in c["detail"]] == args' "${policies[@]}"
}

fault() {
    FAULT_KERNEL=1 exits 1 "$on_double" doctor && lines "$all" '^host .* passed' &&
        lines "$all" '^mirror .*FAILED in the first map: '
}

lost_advice() {
    FAIL_CALL=cudaMemAdvise exits 1 "$on_double" doctor &&
        lines 1 "^managed +0 +resident +FAILED.*location as 'none', but it should be 'GPU'" &&
        lines 1 "^managed +0 +zero-copy +FAILED.*location as 'none', but it should be 'host'" &&
        lines 1 "^managed +0 +read-mostly +FAILED.*read-mostly as 'off'" &&
        lines 2 '^managed +0 +(demand|prefetch) +passed'
}

lost_prefetch() {
    FAIL_CALL=cudaMemPrefetchAsync exits 1 "$on_double" doctor &&
        lines 2 "^managed +0 +(prefetch|stream) +FAILED.*last prefetch as 'none'" &&
        lines 1 '^managed +0 +demand +passed'
}

check "without a GPU" without_a_gpu
check "a bad option fails, and the tests still run" bad_option
check "a map that does nothing" wrong_result probe_stir 'the first host turn'
check "a for-each that does nothing" wrong_result probe_follow 'a for-each that follows links'
check_if python "a crash, in JSON" crash_in_json
for profile in linux hmm grace windows orin thor; do
    check_if cuda "two GPUs with the $profile profile" on_profile "$profile"
done
check_if cuda "the environment does not choose the tests" ignores_settings
check_if cuda "UMPOOL_DEVICE chooses one GPU" one_gpu
check_if cuda "a crash spares the other back ends" crash
check_if cuda "a kernel's fault" fault
check_if managed "advice that did not arrive" lost_advice
check_if managed "a prefetch that did not arrive" lost_prefetch
finish
