/* How a session comes by its keys: a report and the releases that answer it, or secure storage. */
#ifndef CODY_CLIENT_SERVICE_POLICY_H
#define CODY_CLIENT_SERVICE_POLICY_H

#include "client/service/context.h"

/* How the name of a provisioned key starts in secure storage. Its manifest follows the key. */
#define CODY_PROVISIONED "model"

cody_handler cody_serve_report, cody_serve_release;
/* Every key is used under the one manifest that has passed here, for the loaded recording. */
bool cody_policy_adopt(struct cody_call_context *call, struct cody_reader manifest);
/* What a report says of a session with a manifest. It draws the secret of a new share. */
struct cody_claims cody_policy_claims(const struct cody_call_context *call,
                                      enum cody_purpose purpose, struct cody_id *share_secret);
/* Makes sure of the model's key for the manifest of that digest, if need be from storage. */
bool cody_policy_find_model(struct cody_call_context *call, const struct cody_id *manifest);
void cody_pending_report_free(struct cody_pending_report *pending);
/* False while the supplier of the inputs, who has a part in the key, is unknown. */
bool cody_policy_checkpoint_key(struct cody_call_context *call, struct cody_id *key);

#endif
