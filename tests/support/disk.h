/* A disk that misbehaves, for programs linked with $(faulty_disk_flags). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct disk {
    bool fills; /* after `room` more bytes */
    size_t room;
    size_t most; /* bytes that one write takes, if not 0; every other write is then interrupted */
    int sync_error, rename_error;
    bool names_only; /* it has no O_TMPFILE */
    char calls[64];  /* f for each sync of a file, d of a folder, r for each rename */
};

extern struct disk disk;
