/* Position-independent, which the rule for a kernel file in C does not give. */
#include "kernels.c"
