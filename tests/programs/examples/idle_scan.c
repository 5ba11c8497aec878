/* In place of the library's scan: it writes nothing. */
#include <umpool.h>

ump_status ump_scan(struct ump_order *order, enum ump_scan_kind kind, enum ump_operation operation,
                    struct ump_field from, struct ump_field to)
{
    (void)order, (void)kind, (void)operation, (void)from, (void)to;
    return UMP_OK;
}
