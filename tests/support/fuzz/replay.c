/* In place of libFuzzer's main: gives the target each file, whole and cut short. */
#include "target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES (1 << 20)
#define MOST_CUTS 64

/* A copy of the exact size, so that a sanitizer sees a read past its end. */
static void feed(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);

    insist(copy);
    memcpy(copy, data, size);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int argc, char **argv)
{
    static uint8_t data[MOST_BYTES];

    insist(argc > 1);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");

        insist(file);

        const size_t size = fread(data, 1, sizeof data, file);

        insist(feof(file));
        fclose(file);
        for (size_t cut = 0; cut < size; cut += size / MOST_CUTS + 1)
            feed(data, cut);
        feed(data, size);
    }
    return 0;
}
