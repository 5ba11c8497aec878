/* Telling one build of a program from another. */
#pragma once

#include <stdint.h>

/*
 * A hash of the code, constants and initial data of the program or shared library that holds
 * `function`, and of the libraries that it links other than the system's and umpool's. Load
 * addresses, file names, symbols and debug information do not count.
 */
uint64_t ump_image_hash(uintptr_t function);
