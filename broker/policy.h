/*
 * The reference values and the appraisal policy (RFC 9334): which anchors and builds are allowed,
 * and which have been withdrawn since. A withdrawal outweighs an allowance.
 */
#ifndef CODY_BROKER_POLICY_H
#define CODY_BROKER_POLICY_H

#include "broker/store.h"

enum cody_reference {
    CODY_REFERENCE_ANCHOR, /* a maker, or one device */
    CODY_REFERENCE_MEASUREMENT,
};

/* For the model of that name, or with "" for all. It also lifts a withdrawal. */
bool cody_broker_allow(const struct cody_broker_store *store, enum cody_reference kind,
                       const struct cody_id *id, const char *name, struct cody_error *error);
/* `changed` says whether it was otherwise before. */
bool cody_broker_withdraw(struct cody_sql *sql, enum cody_reference kind, const struct cody_id *id,
                          bool undo, bool *changed, struct cody_error *error);
/* Fails only for the database. `refusal` stays empty if the report is welcome to that model. */
bool cody_broker_appraise(const struct cody_broker_store *store, const struct cody_report *report,
                          const char *name, struct cody_error *refusal, struct cody_error *error);

#endif
