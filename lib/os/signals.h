/* Turns SIGINT, SIGTERM and SIGHUP into a request to stop, unless the program has a use for them.
 */
#pragma once

/* These nest, from any thread. */
void ump_signals_catch(void);
void ump_signals_release(void);

/* The first since the outermost catch, or 0. */
int ump_signal_caught(void);
