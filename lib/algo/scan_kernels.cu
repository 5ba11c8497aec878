#include "algo/arrays_steps.h"
#include "algo/scan_steps.h"
