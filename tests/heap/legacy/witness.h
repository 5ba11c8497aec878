/* Lets a test program say where a block must be. It declares nothing of libc's. */
#ifndef WITNESS_H
#define WITNESS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Both return the block. In a relinked build they end the program if it lies elsewhere. */
void *on_heap(void *block);
void *off_heap(void *block);

#ifdef __cplusplus
}
#endif

#endif
