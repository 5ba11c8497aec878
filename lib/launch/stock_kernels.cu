#include "launch/stock_steps.h"
