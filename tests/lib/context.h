/* What the tests of contexts share. */
#ifndef CODY_TESTS_LIB_CONTEXT_H
#define CODY_TESTS_LIB_CONTEXT_H

#include "tests/lib/place.h"

extern struct cody_context *context;

/* With those bytes, or zeros. */
struct cody_mem *new_mem(const void *data, size_t size);
/* Leaves a launch that changes nothing waiting on the memory, so that transfers join the batch. */
void occupy(struct cody_mem *mem);

void transfers_agree_with_a_model_on_the_cpu(void **state);
void transfers_agree_with_a_model_on_the_gpu(void **state);
void a_bad_transfer_is_refused(void **state);
void each_item_of_a_ragged_grid_sees_the_whole(void **state);
void a_ragged_launch_that_would_be_wrong_fails(void **state);

#endif
