/* zones_kernels.c: gcc compiles it for the CPU; nvcc -x cu for the CPU and the GPU */
#include "zones.h"
#include <umpool/kernel.h>
UMP_MAP(advance, struct zone, z, struct step, s)
{
    for (int k = 0; k < 3; k++)
        z->position[k] += s.dt * z->velocity[k];
}
