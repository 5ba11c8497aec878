/* What the flags of umpool-legacy force into a file. */
#pragma once

#include <umpool/legacy/aliases.h>

#include "tests/heap/legacy/fake_cuda/scene.h"
#include <stdlib.h>
#include <string.h>
