#include "client/replay/inflate.h"

#define LONGEST_CODE 15u
#define END_OF_BLOCK 256u
#define LONGEST_MATCH_SYMBOL 285u
#define LITERAL_SYMBOLS 288u
#define DISTANCE_SYMBOLS 32u
#define USED_DISTANCE_SYMBOLS 30u

enum block_type {
    STORED,
    FIXED,
    DYNAMIC,
};

struct stream {
    struct cody_reader in; /* its `failed` stands for every error */
    uint32_t bits;
    unsigned bit_count;
    struct cody_writer out;
};

/* A canonical Huffman code: how many codes have each length, and the symbols in code order. */
struct code {
    uint16_t counts[LONGEST_CODE + 1];
    uint16_t symbols[LITERAL_SYMBOLS];
};

static unsigned fail(struct stream *stream)
{
    stream->in.failed = true;
    return 0;
}

static unsigned take(struct stream *stream, unsigned count)
{
    for (; stream->bit_count < count; stream->bit_count += 8)
        stream->bits |= (uint32_t)cody_read_fixed(&stream->in, 1) << stream->bit_count;
    unsigned value = stream->bits & ((1u << count) - 1);

    stream->bits >>= count;
    stream->bit_count -= count;
    return value;
}

/* Any lengths give a safe table. One that is no prefix code gives bytes that fail the digest. */
static void build(struct code *code, const uint8_t *lengths, unsigned count)
{
    unsigned placed = 0;

    for (unsigned length = 1; length <= LONGEST_CODE; length++) {
        unsigned first = placed;

        for (unsigned symbol = 0; symbol < count; symbol++)
            if (lengths[symbol] == length)
                code->symbols[placed++] = (uint16_t)symbol;
        code->counts[length] = (uint16_t)(placed - first);
    }
}

static unsigned decode(struct stream *stream, const struct code *code)
{
    /* `rank` is the bits so far, less all the codes that are shorter. */
    for (unsigned length = 1, rank = 0, passed = 0; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + take(stream, 1);
        if (rank < code->counts[length])
            return code->symbols[passed + rank];
        rank -= code->counts[length];
        passed += code->counts[length];
    }
    return fail(stream);
}

/* Lengths and distances count alike: each 2^shift symbols take one more extra bit. */
static unsigned with_extra_bits(struct stream *stream, unsigned symbol, unsigned shift)
{
    unsigned group = 1u << shift;

    if (symbol < group)
        return symbol;
    unsigned extra = (symbol >> shift) - 1;

    return ((group + symbol % group) << extra) + take(stream, extra);
}

static void copy_match(struct stream *stream, unsigned symbol, const struct code *distances)
{
    struct cody_writer *out = &stream->out;
    size_t length = symbol == LONGEST_MATCH_SYMBOL
                        ? 258
                        : 3 + with_extra_bits(stream, symbol - END_OF_BLOCK - 1, 2);
    unsigned distance_symbol = decode(stream, distances);
    size_t distance = 1 + with_extra_bits(stream, distance_symbol, 1);

    if (symbol > LONGEST_MATCH_SYMBOL || distance_symbol >= USED_DISTANCE_SYMBOLS ||
        distance > out->used || length > out->capacity - out->used) {
        fail(stream);
        return;
    }
    for (; length; length--, out->used++)
        out->data[out->used] = out->data[out->used - distance];
}

/* Reads the lengths of a dynamic block's two codes, which are themselves coded. */
static void read_lengths(struct stream *stream, uint8_t *lengths, unsigned count, struct code *code)
{
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t own_lengths[sizeof(order)] = {0};

    for (unsigned i = 0, given = 4 + take(stream, 4); i < given; i++)
        own_lengths[order[i]] = (uint8_t)take(stream, 3);
    build(code, own_lengths, sizeof(own_lengths));
    for (unsigned at = 0; at < count;) {
        unsigned symbol = decode(stream, code), length = symbol, repeats = 1;

        if (symbol == 16) { /* the previous length again */
            length = at ? lengths[at - 1] : fail(stream);
            repeats = 3 + take(stream, 2);
        } else if (symbol > 16) { /* a short or a long run of unused symbols */
            length = 0;
            repeats = symbol == 17 ? 3 + take(stream, 3) : 11 + take(stream, 7);
        }
        for (; repeats && at < count; repeats--)
            lengths[at++] = (uint8_t)length;
        if (repeats)
            fail(stream);
    }
}

static void inflate_coded(struct stream *stream, enum block_type type)
{
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    unsigned literal_count = LITERAL_SYMBOLS, distance_count = DISTANCE_SYMBOLS;
    struct code literals, distances;

    if (type == DYNAMIC) {
        literal_count = END_OF_BLOCK + 1 + take(stream, 5);
        distance_count = 1 + take(stream, 5);
        read_lengths(stream, lengths, literal_count + distance_count, &literals);
    } else { /* the table of the RFC's section 3.2.6 */
        for (unsigned i = 0; i < sizeof(lengths); i++)
            lengths[i] = i >= LITERAL_SYMBOLS ? 5 : i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    }
    build(&literals, lengths, literal_count);
    build(&distances, lengths + literal_count, distance_count);
    for (unsigned symbol; (symbol = decode(stream, &literals)) != END_OF_BLOCK;) {
        if (stream->in.failed)
            return;
        if (symbol > END_OF_BLOCK)
            copy_match(stream, symbol, &distances);
        else if (stream->out.used < stream->out.capacity)
            stream->out.data[stream->out.used++] = (uint8_t)symbol;
        else
            fail(stream);
    }
}

static void inflate_stored(struct stream *stream)
{
    take(stream, stream->bit_count);
    unsigned length = take(stream, 16), complement = take(stream, 16);
    const uint8_t *bytes = cody_read_bytes(&stream->in, length);

    if (!bytes || (length ^ complement) != 0xffff ||
        length > stream->out.capacity - stream->out.used)
        fail(stream);
    else
        cody_write_bytes(&stream->out, bytes, length);
}

bool cody_inflate_body(const uint8_t *from, size_t from_size, uint8_t *to, size_t to_size)
{
    struct stream stream = {.in = cody_reader_of(from, from_size), .out = {to, to_size, 0}};

    for (bool last = false; !last && !stream.in.failed;) {
        last = take(&stream, 1);
        unsigned type = take(&stream, 2);

        if (type == STORED)
            inflate_stored(&stream);
        else if (type <= DYNAMIC)
            inflate_coded(&stream, type);
        else
            fail(&stream);
    }
    return !stream.in.failed && !stream.in.left && stream.out.used == to_size;
}
