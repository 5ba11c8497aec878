#include "algo/compact_steps.h"
#include "algo/relink_steps.h"
