/* A shared library that knows nothing of the heap. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* This may run before the legacy library's constructor, and leaves dlsym a message to free. */
__attribute__((constructor)) static void probe(void)
{
    void *volatile block = malloc(1);

    if (!dlsym(RTLD_DEFAULT, "no_such_function"))
        free(block);
}

char *library_copy(const char *text)
{
    return strcpy(realloc(NULL, strlen(text) + 1), text);
}

char *library_page(void)
{
    return valloc(100);
}

char *library_grow(char *text, size_t size)
{
    text = reallocarray(realloc(text, size / 2), size, 1);
    return malloc_usable_size(text) >= size ? text : NULL;
}

void library_free(void *block)
{
    free(block);
}
