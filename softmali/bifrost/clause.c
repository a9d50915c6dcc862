#include "softmali/bifrost/clause.h"

#include "softmali/bifrost/pattern.h"

/* A quadword is a tag, and eight pieces of 15 bits. */
#define TAG_BITS 8u
#define PIECE_BITS 15u
#define PIECES 8u
#define TUPLE_PIECES 5u
#define HEADER_PIECES 3u
#define CONSTANT_PIECES 4u
#define MODE_RELATIVE 4u

/*
 * `pieces` says what each piece is the next part of: a tuple by its number, the Header, or the
 * Constants; M is the mode of the constant before it. A tuple's top three bits come apart from the
 * rest, and `tops` says whose are in each of `top_places`. In the tag, z ends the clause.
 */
static const struct format {
    char tag[TAG_BITS + 1];
    char pieces[PIECES + 1];
    char tops[5];
} formats[] = {
    {"00101...", "00000HHH", "0..."}, {"0z001...", "00000HHH", "0..."},
    {"0z000011", "11111...", "..1."}, {"00100...", "11111222", "1..."},
    {"0z000100", "CCCCM22.", "..2."}, {"00000001", "3333322.", "..23"},
    {"0z000101", "3333322.", "..23"}, {"10......", "3333322C", "23.."},
    {"0z010...", "44444CCC", "4..."}, {"01100...", "44444555", "4..."},
    {"0z000110", "CCCCM55.", "..5."}, {"0z000111", "6666655.", "..56"},
    {"11......", "6666655C", "56.."}, {"0z011...", "77777CCC", "7..."},
    {"0z11....", "CCCCCCCC", "...."},
};
static const uint8_t top_places[] = {0, 3, 125, 122};

/*
 * The modes of ports 2 and 3: read, written from the FMA unit, or from the ADD unit. Those left out
 * are reserved, or write half a register, which Mesa never does.
 */
static const char port_modes[32][3] = {
    [3] = "rF",  [6] = "rA",  [15] = "FA", [16] = "..",
    [17] = ".F", [20] = "r.", [21] = ".A", [27] = "..",
};

static const char malformed[] = "is malformed";

/* What the pieces so far add up to. */
struct parts {
    struct part {
        uint64_t low; /* four pieces */
        uint32_t high;
        unsigned pieces;
    } header, tuples[BIFROST_MAX_TUPLES], constants[2 * BIFROST_MAX_QUADWORDS];
    unsigned constant_count;
    uint8_t modes[2 * BIFROST_MAX_QUADWORDS];
};

static uint32_t bits_at(const uint64_t *quadword, unsigned start, unsigned size)
{
    if (start >= 64)
        return softgpu_bits(quadword[1], start - 64, size);
    return softgpu_bits(quadword[0] >> start | quadword[1] << 1 << (63 - start), 0, size);
}

static void extend(struct part *part, uint32_t piece)
{
    if (part->pieces < CONSTANT_PIECES)
        part->low |= (uint64_t)piece << PIECE_BITS * part->pieces;
    else
        part->high |= piece;
    part->pieces++;
}

static void collect(const struct format *format, const uint64_t *quadword, struct parts *parts)
{
    for (unsigned i = 0; i < PIECES; i++) {
        uint32_t piece = bits_at(quadword, TAG_BITS + i * PIECE_BITS, PIECE_BITS);
        char owner = format->pieces[i];

        if (owner == 'H') {
            extend(&parts->header, piece);
        } else if (owner == 'C') {
            extend(&parts->constants[parts->constant_count], piece);
            parts->constant_count +=
                parts->constants[parts->constant_count].pieces == CONSTANT_PIECES;
        } else if (owner == 'M') {
            parts->modes[parts->constant_count - 1] = piece % 16;
        } else if (owner != '.') {
            extend(&parts->tuples[owner - '0'], piece);
        }
    }
    for (unsigned i = 0; i < SOFTGPU_COUNT(top_places); i++)
        if (format->tops[i] != '.')
            parts->tuples[format->tops[i] - '0'].high |= bits_at(quadword, top_places[i], 3)
                                                         << PIECE_BITS;
    /* A pair of constants has no room for a mode, which is the difference of their top bits. */
    if (format->pieces[CONSTANT_PIECES] == 'C')
        parts->modes[parts->constant_count - 2] =
            (bits_at(quadword, 64, 4) - bits_at(quadword, 124, 4)) % 16;
}

static bool collect_all(const uint64_t *code, struct bifrost_clause *clause, struct parts *parts)
{
    for (bool ends = false; !ends; code += 2) {
        const struct format *format = formats, *end = formats + SOFTGPU_COUNT(formats);

        if (clause->quadwords++ == BIFROST_MAX_QUADWORDS)
            return false;
        while (format < end && !bifrost_matches(format->tag, code[0], TAG_BITS))
            format++;
        if (format == end)
            return false;
        collect(format, code, parts);
        ends = format->tag[1] == 'z' && softgpu_bits(code[0], 6, 1);
    }
    return parts->header.pieces == HEADER_PIECES;
}

/* A tuple's register block has its own reads, and the writes of the tuple before. */
static bool read_ports(uint64_t block, bool is_first, struct bifrost_tuple *tuple,
                       struct bifrost_tuple *before)
{
    const unsigned shared[] = {softgpu_bits(block, 14, 6), softgpu_bits(block, 8, 6)};
    unsigned first = softgpu_bits(block, 20, 5), second = softgpu_bits(block, 25, 6);
    unsigned mode = softgpu_bits(block, 31, 4);

    if (!mode) {
        /* Port 1 is idle, and lends its bits. */
        mode = second / 4;
        tuple->reads[0] = second & 2 ? BIFROST_NO_REGISTER : first + second % 2 * 32;
    } else {
        /* Port 0 has the lower register. The other order counts both down from the top. */
        tuple->reads[0] = first <= second ? first : 63 - first;
        tuple->reads[1] = first <= second ? second : 63 - second;
    }
    mode = is_first ? mode % 8 + mode / 8 * 16 : mode + (shared[0] == shared[1]) * 16;
    for (unsigned i = 0; i < SOFTGPU_COUNT(shared); i++) {
        char use = port_modes[mode][i];

        if (use == 'r')
            tuple->reads[2] = shared[i];
        else if (use == 'F' || use == 'A')
            before->writes[use == 'F' ? BIFROST_FMA : BIFROST_ADD] = shared[i];
    }
    tuple->fast_access = softgpu_bits(block, 0, 8);
    return port_modes[mode][0];
}

static const char *read_tuples(const struct parts *parts, struct bifrost_clause *clause)
{
    for (unsigned i = 0; i < BIFROST_MAX_TUPLES; i++)
        if (parts->tuples[i].pieces &&
            (parts->tuples[i].pieces != TUPLE_PIECES || i != clause->tuple_count++))
            return malformed;
    __builtin_memset(clause->tuples, BIFROST_NO_REGISTER, sizeof(clause->tuples));
    for (unsigned i = 0; i < clause->tuple_count; i++) {
        const struct part *part = &parts->tuples[i];
        struct bifrost_tuple *tuple = &clause->tuples[i];

        tuple->words[BIFROST_FMA] = softgpu_bits(part->low, 35, 23);
        tuple->words[BIFROST_ADD] = part->high << 2 | softgpu_bits(part->low, 58, 2);
        /* The last tuple's writes are in the first one's block. */
        if (!read_ports(part->low, !i, tuple, &clause->tuples[(i ? i : clause->tuple_count) - 1]))
            return "has a mode of its register ports that is not simulated";
    }
    return NULL;
}

const char *softmali_bifrost_unpack(const uint64_t *code, struct bifrost_clause *clause)
{
    struct parts parts = {0};

    *clause = (struct bifrost_clause){0};
    if (!collect_all(code, clause, &parts))
        return malformed;
    uint64_t header = parts.header.low;

    if (softgpu_bits(header, 7, 2))
        return "suppresses infinities or NaNs, which is not simulated";
    clause->flush_floats = softgpu_bits(header, 5, 2) >= 1;
    clause->flush_halves = softgpu_bits(header, 5, 2) >= 2;
    clause->ends = !softgpu_bits(header, 11, 3);
    clause->staging = softgpu_bits(header, 18, 6);
    clause->constant_count = parts.constant_count;
    for (unsigned i = 0; i < parts.constant_count; i++) {
        unsigned mode = parts.modes[i];

        if (mode && mode < 8 && mode != MODE_RELATIVE)
            return "has a mode of its constants that is not simulated";
        clause->constants[i] =
            (struct bifrost_constant){parts.constants[i].low << 4, mode == MODE_RELATIVE};
    }
    return read_tuples(&parts, clause);
}
