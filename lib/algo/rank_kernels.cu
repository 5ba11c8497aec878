#include "algo/freshness_steps.h"
#include "algo/rank_steps.h"
