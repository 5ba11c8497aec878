#include "list/arrays_steps.h"
#include "list/find_steps.h"
#include "list/operations.h"
#include "list/scan_steps.h"
