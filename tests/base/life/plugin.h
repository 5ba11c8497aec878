#pragma once

#include <stdbool.h>

/* Loads a plugin of this folder, runs it in a thread, and unloads it before that thread exits. */
bool run_plugin(const char *name);

/* A plugin's one function. */
__attribute__((visibility("default"))) void plugin_main(void);
