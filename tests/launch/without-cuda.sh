#!/usr/bin/env bash
# Stands in for the programs that need CUDA to build, so that their absence is counted.
echo 1..1
echo 'ok 1 # SKIP the tests on the double and on a GPU: built without CUDA'
