/* The three ways in which umpool inspect shows a file. */
#pragma once

#include "tools/census.h"

/* Graphviz takes minutes over more, and nobody could read the result. */
#define MOST_DRAWN 1000

void inspect_print(const struct census *census);
void inspect_write_json(const struct census *census, const char *path);

/* Draws one pool, or all for UMP_NO_ITEM. The archive has the cause of a failure. */
ump_status inspect_draw(const struct census *census, uint32_t only);
