/* Each case runs on the host back end, in an empty folder. The model test covers the others. */
#pragma once

#include "sample.h"
#include "tests/support/folder.h"

#define PATH "state.pools"
