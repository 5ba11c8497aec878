#include "algo/arrays_steps.h"
#include "algo/find_steps.h"
#include "algo/operations.h"
#include "algo/scan_steps.h"
