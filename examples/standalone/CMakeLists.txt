# The zones example as a project of its own, built against an installed umpool.
cmake_minimum_required(VERSION 3.20)
project(zones C)
find_package(umpool 0.2 REQUIRED)

add_executable(zones ../zones.c)
umpool_add_kernels(zones ../zones_kernels.c)
