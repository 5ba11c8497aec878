# shellcheck shell=bash

# energy NODES STEPS: the zones' total. Each gains (v . v) / 4 a step.
energy() {
    awk -v n="$1" -v steps="$2" 'BEGIN {
        for (i = 0; i < n; i++)
            sum += (i % 3 + 1) ^ 2 + (i % 5) ^ 2 + (i % 7) ^ 2
        printf "%.2f", sum * steps / 4
    }'
}
