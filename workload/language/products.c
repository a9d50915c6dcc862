#include "workload/language/products.h"

#include "workload/language/kernels/glsl.h"

#define ALIGNED_ROWS 128 /* so many keep both of a matrix's slices aligned */
#define WANTED_INVOCATIONS 2048
#define TOKEN_ROWS 8 /* of an invocation */
/* A part is at least so deep, or its sums would be a large share of the bytes that move. */
#define MIN_SPAN 256
/* Instructions for a weight and a token, at most. */
#define TOKEN_COST 5
#define PROMPT_COST 3

static const char *defines_of(struct ir_graph *graph, const struct lm_format *format)
{
    return ir_text(graph,
                   "#define %s\n#define BLOCK %" PRId64 "\n#define WORDS %" PRId64
                   "\n#define GELU %d\n#define GATED %d\n#define SWIGLU %d\n",
                   format->name, format->block, format->words, LM_GELU, LM_GATED, LM_SWIGLU);
}

static int64_t row_size(const struct lm_matrix *matrix)
{
    return 4 * matrix->blocks * matrix->format.words;
}

/* Those that one slice holds, wherever they start. */
static int64_t rows_in_slice(const struct lm_matrix *matrix)
{
    return ir_max(1, CODY_SLICE_MAX_SIZE / row_size(matrix) / ALIGNED_ROWS - 1) * ALIGNED_ROWS;
}

/* Binds the rows from `base`, a multiple of ALIGNED_ROWS, up to `end`. */
static void bind_rows(struct lm_dispatch *dispatch, const struct lm_matrix *matrix, int64_t base,
                      int64_t end)
{
    struct lm_slice *words = &dispatch->slices[0], *halves = &dispatch->slices[1];

    *words = *halves =
        (struct lm_slice){matrix->buffer, CODY_SLICE_READ, matrix->words + base * row_size(matrix),
                          (end - base) * row_size(matrix)};
    if (matrix->format.scale_half >= 0) {
        halves->offset = matrix->halves + 2 * base * matrix->blocks;
        halves->size = 2 * (end - base) * matrix->blocks;
    }
}

struct lm_parts lm_parts_of(const struct lm_program *program, const struct lm_matrix *matrices,
                            size_t count)
{
    int64_t depth = matrices->blocks * matrices->format.block, block = 1, rows = 0;

    for (size_t i = 0; i < count; i++) {
        block = ir_max(block, matrices[i].format.block);
        rows += matrices[i].rows;
    }
    int64_t wanted =
        program->tokens > 1 ? 1 : ir_ceil_div(WANTED_INVOCATIONS * TOKEN_ROWS, ir_max(rows, 1));
    int64_t most = ir_max(1, depth / ir_max(MIN_SPAN, 2 * block));
    int64_t span = ir_round_up(ir_ceil_div(depth, ir_min(wanted, most)), block);

    return (struct lm_parts){ir_ceil_div(depth, span), span};
}

static void dispatch_product(struct lm_program *program, const struct lm_product *p)
{
    const struct lm_matrix *matrix = p->matrix;
    const struct cody_target *target = program->graph->target;
    bool of_token = program->tokens == 1;
    int64_t base = p->first / ALIGNED_ROWS * ALIGNED_ROWS, parts = ir_max(1, p->parts.count);
    int64_t quads = p->rows / (of_token ? TOKEN_ROWS : 4);
    struct lm_dispatch dispatch = {
        .name = ir_text(program->graph, "product_%s", matrix->format.name),
        .defines = defines_of(program->graph, &matrix->format),
        .source = ir_text(program->graph, "%s%s%s%s", LM_GLSL_BLOCKS, matrix->format.glsl,
                          LM_GLSL_ACTIVATE,
                          of_token ? target->glsl.token_product : target->glsl.prompt_product),
        .groups = {ir_ceil_div(quads, LM_TEAM), parts * program->tokens / program->tile},
        .slices = {[2] = {.buffer = p->vectors},
                   [3] = {.buffer = p->x},
                   [4] = lm_program_written(p->y, parts * program->tokens * p->stride)},
        .uniforms = {{"blocks", matrix->blocks},
                     {"first", (p->first - base) / 4},
                     {"quads", quads},
                     {"into", p->into / 4},
                     {"stride", ir_ceil_div(p->stride, 4)},
                     {"bias", p->bias < 0 ? -1 : p->bias / 4},
                     {"ending", p->ending},
                     {of_token ? "span" : NULL,
                      parts > 1 ? p->parts.span / matrix->format.block : matrix->blocks}},
    };

    bind_rows(&dispatch, matrix, base, p->first + p->rows);
    lm_program_add(program, &dispatch);
}

static int64_t rows_in_job(const struct lm_program *program, const struct lm_matrix *matrix)
{
    int64_t cost = matrix->blocks * matrix->format.block *
                   (program->tokens > 1 ? PROMPT_COST * program->tokens : TOKEN_COST);
    int64_t rows = (int64_t)(program->job_instructions / cost / ALIGNED_ROWS);

    return program->job_instructions ? ir_min(rows_in_slice(matrix), ir_max(1, rows) * ALIGNED_ROWS)
                                     : rows_in_slice(matrix);
}

static void skip_rows(struct lm_product *product, int64_t rows)
{
    product->first += rows;
    product->bias += product->bias < 0 ? 0 : rows;
}

static void dispatch_rows(struct lm_program *program, struct lm_product product)
{
    int64_t most = rows_in_job(program, product.matrix);

    for (int64_t left = product.rows; left; left -= product.rows) {
        product.rows = ir_min(left, most);
        dispatch_product(program, &product);
        skip_rows(&product, product.rows);
        product.into += product.rows;
    }
}

void lm_multiply(struct lm_program *program, struct lm_product product)
{
    /* Only a token's invocation has both halves, and only if one job has all the rows. */
    if (product.ending == LM_SWIGLU &&
        (program->tokens > 1 || product.rows > rows_in_job(program, product.matrix))) {
        product.rows /= 2;
        product.ending = LM_STORED;
        dispatch_rows(program, product);
        skip_rows(&product, product.rows);
        product.ending = LM_GATED;
    }
    dispatch_rows(program, product);
}

void lm_look_up(struct lm_program *program, const struct lm_matrix *table, bool by_position,
                struct lm_buffer *stream)
{
    int64_t width = table->blocks * table->format.block, most = rows_in_slice(table);

    for (int64_t first = 0; first < table->rows; first += most) {
        int64_t rows = ir_min(most, table->rows - first);
        struct lm_dispatch dispatch = {
            .name = ir_text(program->graph, "embed_%s", table->format.name),
            .defines = defines_of(program->graph, &table->format),
            .source = ir_text(program->graph, "%s%s%s", LM_GLSL_BLOCKS, table->format.glsl,
                              LM_GLSL_EMBED),
            .groups = {ir_ceil_div(width / 8, LM_TEAM), program->tokens},
            .slices = {[2] = lm_program_written(stream, program->tokens * width)},
            .uniforms = {{"blocks", table->blocks},
                         {"first_row", first},
                         {"rows", rows},
                         {"by_position", by_position}},
        };

        bind_rows(&dispatch, table, first, first + rows);
        lm_program_add(program, &dispatch);
    }
}
