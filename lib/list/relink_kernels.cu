#include "list/group_steps.h"
#include "list/partition_steps.h"
#include "list/sort_steps.h"
#include "list/weave_steps.h"
