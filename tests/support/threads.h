/* Runs test code on several threads. CMocka's assertions work on the main thread only. */
#pragma once

#define THREADS 4

/* Returns NULL, or a literal that says what went wrong. */
typedef const char *(*thread_work)(unsigned index, void *context);

/* Starts THREADS threads together, waits for them, and fails the test if one did. */
void run_threads(thread_work work, void *context);

/* Waits until all of those threads have called it. */
void meet_threads(void);
