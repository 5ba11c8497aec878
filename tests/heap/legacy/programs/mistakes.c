/* Makes the mistake that its argument names. With none, it never allocates. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    char *volatile block;

    if (argc < 2)
        return 0;
    block = strcpy(malloc(20), "intact");
    if (!strcmp(argv[1], "overrun"))
        block[20] = 1;
    if (!strcmp(argv[1], "middle"))
        free(block + 4);
    puts(block);
    free(block);
    if (!strcmp(argv[1], "twice"))
        free(block);
    if (!strcmp(argv[1], "stale"))
        putchar(block[0]);
    return 0;
}
