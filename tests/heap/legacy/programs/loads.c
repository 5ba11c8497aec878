/* An ordinary program that runs the main of a plug-in, and goes on after unloading it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "main") : NULL;

    if (!run || run() || dlclose(plugin))
        return 1;
    return fclose(fopen("input", "r"));
}
