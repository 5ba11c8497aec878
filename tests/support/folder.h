/* An empty working folder for a test, as a CMocka setup and teardown, and small files in it. */
#pragma once

#include <stddef.h>

int enter_new_folder(void **state);
int remove_folder(void **state);

/* Hidden ones too. */
size_t count_files(void);

void put_file(const char *path, const void *data, size_t bytes);

/* Returns its size, which must be less than `room`, and ends it with a zero. */
size_t get_file(const char *path, void *data, size_t room);
