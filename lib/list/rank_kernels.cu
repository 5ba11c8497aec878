#include "list/freshness_steps.h"
#include "list/invert_steps.h"
#include "list/rank_steps.h"
