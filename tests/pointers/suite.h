/* What reading.c and copying.c share. */
#pragma once

#include "shapes.h"

#include <stdio.h>
#include <string.h>

static inline int begin(void **state __attribute__((unused)))
{
    fixture_begin("host");
    return 0;
}

static inline int end(void **state __attribute__((unused)))
{
    fixture_end();
    return 0;
}
