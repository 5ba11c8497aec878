#pragma once

#include "disks.h"

/* Draws a replica's disks as SVG, in a box of side 1. Ends the program if it cannot. */
void write_picture(const char *path, const struct model *model, struct ump_view view);
