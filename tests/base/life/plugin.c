#include "plugin.h"

#include "work.h"

void plugin_main(void)
{
    struct cells cells = make_cells(MANY);

    exercise(&cells);
    finish_cells(&cells);
#ifndef WITHOUT_HEAP
    ump_free(ump_malloc(100));
#endif
}
