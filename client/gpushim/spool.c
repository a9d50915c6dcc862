#include "client/gpushim/spool.h"

void cody_spool_open(struct cody_spool *spool, size_t limit)
{
    /* Deflate's framing can make bytes a little longer. */
    *spool = (struct cody_spool){.limit = limit + limit / 64 + 1024};
    inflateInit2(&spool->inflater, -MAX_WBITS); /* should it fail, so will the first inflate */
}

bool cody_spool_add(struct cody_spool *spool, const uint8_t *packed, size_t size)
{
    if (size > spool->limit - spool->packed.size)
        return false;
    cody_buffer_add(&spool->packed, packed, size);
    return true;
}

/* Inflates until the longest possible action is there, or all that was sent. */
static bool refill(struct cody_spool *spool)
{
    z_stream *inflater = &spool->inflater;

    cody_buffer_consume(&spool->plain, spool->plain_used);
    spool->plain_used = 0;
    inflater->next_in = spool->packed.data + spool->packed_used;
    inflater->avail_in = (uInt)(spool->packed.size - spool->packed_used);
    inflater->next_out = cody_buffer_extend(&spool->plain, CODY_ACTION_MAX_SIZE);
    inflater->avail_out = CODY_ACTION_MAX_SIZE;

    int status = inflate(inflater, Z_SYNC_FLUSH);

    spool->plain.size -= inflater->avail_out;
    spool->packed_used = spool->packed.size - inflater->avail_in;
    return status == Z_OK || status == Z_BUF_ERROR;
}

static bool decode(struct cody_spool *spool, struct cody_action *action)
{
    if (spool->plain_used == spool->plain.size)
        return false;
    struct cody_reader reader = cody_reader_of(spool->plain.data + spool->plain_used,
                                               spool->plain.size - spool->plain_used);

    if (!cody_action_decode(&reader, action))
        return false;
    spool->plain_used = spool->plain.size - reader.left;
    return true;
}

enum cody_spooled cody_spool_next(struct cody_spool *spool, struct cody_action *action)
{
    if (decode(spool, action))
        return CODY_SPOOL_ACTION;
    if (!refill(spool))
        return CODY_SPOOL_MALFORMED;
    if (!spool->plain.size) {
        spool->packed.size = spool->packed_used = 0;
        return CODY_SPOOL_EMPTY;
    }
    return decode(spool, action) ? CODY_SPOOL_ACTION : CODY_SPOOL_MALFORMED;
}

void cody_spool_restart(struct cody_spool *spool)
{
    inflateReset(&spool->inflater);
    spool->packed.size = spool->packed_used = 0;
    spool->plain.size = spool->plain_used = 0;
}

void cody_spool_close(struct cody_spool *spool)
{
    inflateEnd(&spool->inflater);
    cody_buffer_free(&spool->packed);
    cody_buffer_free(&spool->plain);
}
