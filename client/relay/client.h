/* What a program asks of the trusted client, each in as many calls as it takes. */
#ifndef CODY_CLIENT_RELAY_CLIENT_H
#define CODY_CLIENT_RELAY_CLIENT_H

#include "client/record/record.h"
#include "client/relay/lease.h"
#include "client/seal/file.h"
#include "proto/core/language.h"
#include "proto/net/enroll.h"

/* Ends any session. */
bool cody_tee_identify(struct cody_tee *tee, struct cody_report *report, struct cody_error *error);
/* As cody_enroll, for a key that stays in the trusted client. `granted` gets no key. */
bool cody_tee_enroll(struct cody_tee *tee, const struct cody_address *cloud,
                     const struct cody_token *token, const struct cody_credentials *proof,
                     struct cody_credentials *granted, struct cody_error *error);
/* Renews the trusted client's certificate, under its root or that root's successor. */
bool cody_tee_renew(struct cody_tee *tee, const struct cody_address *cloud,
                    struct cody_credentials *granted, struct cody_error *error);
/* Where it last enrolled or renewed. The host is empty for an enrolment that has not noted that. */
bool cody_tee_cloud(struct cody_tee *tee, struct cody_address *cloud, struct cody_error *error);
/* As cody_renew_if_due and cody_follow_root. */
void cody_tee_renew_if_due(struct cody_tee *tee, const struct cody_address *cloud);
bool cody_tee_follow_root(struct cody_tee *tee, const struct cody_address *cloud,
                          struct cody_error *failure);
/* As cody_record, which has to be given a cloud. The GPU and the spool are the trusted client's. */
bool cody_tee_record(struct cody_tee *tee, const struct cody_record_options *options,
                     struct cody_buffer *recording, struct cody_record_stats *stats,
                     struct cody_error *error);

/* Starts a session with a recording. */
bool cody_tee_load(struct cody_tee *tee, const struct cody_buffer *recording, unsigned flags,
                   uint32_t epoch, struct cody_error *error);
/* The same with a language model's two. */
bool cody_tee_load_language(struct cody_tee *tee, const struct cody_buffer *token,
                            const struct cody_buffer *prompt, unsigned flags, uint32_t epoch,
                            struct cody_error *error);
/* CODY_CALL_STEP, with a NULL step for a data owner's next. The lease may be NULL. */
bool cody_tee_step(struct cody_tee *tee, const struct cody_step *step, struct cody_tee_lease *lease,
                   uint32_t *result, struct cody_error *error);
/* Adds to `report` one that answers these challenges, which are cody_challenges. */
bool cody_tee_report(struct cody_tee *tee, const struct cody_buffer *manifest,
                     const struct cody_buffer *challenges, struct cody_buffer *report,
                     struct cody_error *error);
/* Gives a whole sealed file of weights, or a checkpoint. */
bool cody_tee_give(struct cody_tee *tee, const struct cody_buffer *file, struct cody_error *error);
/* The same from a descriptor, with only a little of it in memory. */
bool cody_tee_give_from(struct cody_tee *tee, int file, struct cody_error *error);

/* Plain tensors, by their place in the recording. These calls are posted (link.h). */
bool cody_tee_bind(struct cody_tee *tee, uint32_t buffer, const uint8_t *data, size_t size,
                   struct cody_error *error);
/* At most CODY_CALL_PIECE bytes of one. */
bool cody_tee_bind_piece(struct cody_tee *tee, uint32_t buffer, size_t offset, const uint8_t *data,
                         size_t size, struct cody_error *error);
bool cody_tee_read(struct cody_tee *tee, uint32_t buffer, uint8_t *data, size_t size,
                   struct cody_error *error);

struct cody_tee_receiver {
    struct cody_id party;
    struct cody_buffer file; /* gets the sealed outputs */
    uint64_t stream;
};

/* Runs every run of sealed inputs. The checkpoint `resume` and the lease may be NULL. */
bool cody_tee_run_sealed(struct cody_tee *tee, const struct cody_buffer *inputs,
                         const struct cody_buffer *resume, struct cody_tee_lease *lease,
                         struct cody_tee_receiver *receivers, size_t count,
                         struct cody_error *error);
/* After the last run: adds the sealed states to `file`. */
bool cody_tee_checkpoint(struct cody_tee *tee, struct cody_buffer *file, struct cody_error *error);

#endif
