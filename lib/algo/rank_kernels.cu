#include "algo/freshness_steps.h"
#include "algo/invert_steps.h"
#include "algo/rank_steps.h"
