/* Keeps other runs off a file. The kernel ends a claim with its process, however that ends. */
#pragma once

#include <umpool/base.h>

/* A lock on PATH.umpool-lock, since the file itself is replaced at each save. */
struct ump_lock_file {
    char *path; /* NULL if nothing is held */
    int file;
};

/* `what` is as for a draft. UMP_ERR_BUSY names the process that has it. */
ump_status ump_lock_file_take(struct ump_lock_file *claim, const char *what, const char *path);
void ump_lock_file_release(struct ump_lock_file *claim);
