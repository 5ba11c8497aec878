#!/usr/bin/env bash
# Stands in for the programs that need CUDA to build, so that their absence is counted.
echo 1..3
echo 'ok 1 # SKIP conformance-double: built without CUDA'
echo 'ok 2 # SKIP gpu-brackets: built without CUDA'
echo 'ok 3 # SKIP gpu-faults: built without CUDA'
