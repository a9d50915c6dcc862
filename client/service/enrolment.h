/* The device's cloud: the pinned root, those that it replaced, and the device's certificates. */
#ifndef CODY_CLIENT_SERVICE_ENROLMENT_H
#define CODY_CLIENT_SERVICE_ENROLMENT_H

#include "client/service/context.h"
#include "proto/net/succession.h"

#define CODY_DEVICE_ROOTS (1 + CODY_MAX_FORMER_ROOTS)

cody_handler cody_serve_enroll, cody_serve_enrolment, cody_serve_address;
/* Fails on a device that is not enrolled. Free the result even then. */
bool cody_device_enrolment(struct cody_call_context *call, struct cody_enrolment *enrolment,
                           struct cody_cloud_root *root);
void cody_enrolment_free(struct cody_enrolment *enrolment);
/* Gives the pinned root and then the former ones, and returns how many; 0 is a failure. */
size_t cody_device_roots(struct cody_call_context *call,
                         struct cody_cloud_root roots[CODY_DEVICE_ROOTS]);

#endif
