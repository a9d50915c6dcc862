/* A parallel-for over threads that start when first needed and sleep in between. */
#ifndef CODY_CLIENT_GPU_THREADS_H
#define CODY_CLIENT_GPU_THREADS_H

struct cody_threads;

/* How many processors this process may use. */
unsigned cody_processors(void);

struct cody_threads *cody_threads_create(void);
void cody_threads_destroy(struct cody_threads *threads);
/* Calls work(argument, i) for each i below count. The caller's thread takes part. */
void cody_threads_run(struct cody_threads *threads, void (*work)(void *argument, unsigned index),
                      void *argument, unsigned count);

#endif
