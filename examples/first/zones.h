/* zones.h */
#pragma once
#include <umpool.h>
struct zone { float position[3], velocity[3], energy; ump_ref next; };
struct step { float dt; };
UMP_DECLARE_MAP(advance, struct zone, struct step);
