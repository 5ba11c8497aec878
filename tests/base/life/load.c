#include "plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#ifndef PLUGINS
#define PLUGINS "tests/base/life/.libs"
#endif

static void *load_run_unload(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*run)(void) = plugin ? dlsym(plugin, "plugin_main") : NULL;

    if (!run) {
        fprintf(stderr, "%s\n", dlerror());
        return NULL;
    }
    run();
    return dlclose(plugin) || dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? NULL : path;
}

bool run_plugin(const char *name)
{
    char path[PATH_MAX];
    pthread_t thread;
    void *done = NULL;

    snprintf(path, sizeof path, "%s/%s.so", PLUGINS, name);
    if (pthread_create(&thread, NULL, load_run_unload, path) || pthread_join(thread, &done) ||
        !done)
        fprintf(stderr, "%s cannot be loaded, or stays loaded\n", path);
    return done != NULL;
}
