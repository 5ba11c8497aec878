#include "launch/audit_steps.h"
#include "launch/stock_steps.h"
