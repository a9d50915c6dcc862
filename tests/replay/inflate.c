/* The replayer's inflater, against zlib. */
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "client/replay/inflate.h"
#include "tests/unit.h"

static size_t deflate_with(int level, int strategy, const uint8_t *from, size_t size, uint8_t *to)
{
    z_stream stream = {
        .next_in = from, .avail_in = (uInt)size, .next_out = to, .avail_out = 2 * size + 64};

    assert_int_equal(deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, strategy), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

/* Literals of skewed frequency, and matches of every length and distance. */
static void make_sample(uint8_t *bytes, size_t size, unsigned *seed)
{
    for (size_t at = 0; at < size;) {
        size_t distance = 1 + rand_r(seed) % (1 << rand_r(seed) % 16);
        size_t length = rand_r(seed) % 4 || distance > at ? 0 : rand_r(seed) % 300;

        bytes[at++] = (uint8_t)(rand_r(seed) % (2 << rand_r(seed) % 8));
        for (; length && at < size; length--, at++)
            bytes[at] = bytes[at - distance];
    }
}

TEST(the_inflater_agrees_with_zlib_and_survives_noise)
{
    static const int ways[][2] = {{0, Z_DEFAULT_STRATEGY}, {1, Z_DEFAULT_STRATEGY}, {9, Z_FIXED},
                                  {9, Z_DEFAULT_STRATEGY}, {6, Z_HUFFMAN_ONLY},     {6, Z_RLE}};
    static const size_t sizes[] = {0, 1, 300, 5000, 300000};
    unsigned seed = 1;

    for (unsigned i = 0; i < CODY_COUNT(ways) * CODY_COUNT(sizes); i++) {
        const int *way = ways[i % CODY_COUNT(ways)];
        size_t size = sizes[i / CODY_COUNT(ways)];
        uint8_t *plain = cody_alloc(size + 1, 1), *packed = cody_alloc(2 * size + 64, 1);
        uint8_t *back = cody_alloc(size + 1, 1);

        make_sample(plain, size, &seed);
        size_t packed_size = deflate_with(way[0], way[1], plain, size, packed);

        assert_true(cody_inflate_body(packed, packed_size, back, size));
        assert_memory_equal(back, plain, size + 1);
        assert_false(cody_inflate_body(packed, packed_size - 1, back, size));
        assert_false(cody_inflate_body(packed, packed_size + 1, back, size));
        assert_false(size && cody_inflate_body(packed, packed_size, back, size - 1));
        assert_false(cody_inflate_body(packed, packed_size, back, size + 1));
        for (unsigned round = 0; size <= 5000 && round < 500; round++) {
            packed[rand_r(&seed) % packed_size] = (uint8_t)rand_r(&seed);
            cody_inflate_body(packed, packed_size, back, size);
            assert_int_equal(back[size], 0);
        }
        free(plain);
        free(packed);
        free(back);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_inflater_agrees_with_zlib_and_survives_noise),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
