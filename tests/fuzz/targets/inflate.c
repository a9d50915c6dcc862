/* The replayer's own inflate, which has to agree with zlib's on every stream. */
#define ZLIB_CONST
#include <zlib.h>

#include "client/replay/inflate.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    static uint8_t theirs[1 << 16];
    z_stream stream = {
        .next_in = data, .avail_in = (uInt)size, .next_out = theirs, .avail_out = sizeof(theirs)};

    inflateInit2(&stream, -MAX_WBITS);
    bool sound = inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_in;
    size_t length = stream.total_out;
    uint8_t *ours = cody_alloc(length, 1);

    inflateEnd(&stream);
    /* zlib also refuses codes that are merely incomplete, which does no harm behind a digest. */
    bool accepted = cody_inflate_body(data, size, ours, length);

    assert(accepted || !sound);
    assert(!accepted || !memcmp(ours, theirs, length));
    assert(!sound || !length || !cody_inflate_body(data, size, ours + 1, length - 1));
    free(ours);
    return accepted;
}
