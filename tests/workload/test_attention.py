"""Attention, rotary embeddings and onnxruntime's fused operators of transformers."""
import numpy as np
import pytest

import edge_cases
import sketch
from edge_cases import Case, Op, Weight


def close(op, **options):
    return Case(op, opset=24, atol=1e-5, rtol=1e-4, **options)


def fused(name, *operands, expected=None, **attributes):
    return close(Op(f"com.microsoft.{name}", *operands, **attributes), expected=expected)


def masks(draw):
    q, k, v = draw.noise(2, 4, 3, 8), draw.noise(2, 2, 5, 8), draw.noise(2, 2, 5, 6)
    flags, bias = draw.bools(2, 1, 3, 5), draw.noise(3, 5)
    flags[0, 0, 1], bias[0, 1:3] = False, -np.inf
    yield close(Op("Attention", q, k, v, flags))
    yield close(Op("Attention", q, k, v, flags, is_causal=1))
    yield close(Op("Attention", q, k, v, bias, scale=0.2, softcap=1.5))
    yield close(Op("Attention", q, k, v, bias, is_causal=1, softcap=0.0))
    yield Case(Op("Attention", *map(np.float16, (q, k, v)), flags), opset=24, atol=3e-3)
    bias = bias.copy()
    bias[2] = -np.inf
    yield close(Op("Attention", q, k, v, bias))
    q = q.copy()
    q[1, 2, 1, 3] = np.nan
    yield close(Op("Attention", q, k, v, is_causal=1))


def caches(draw):
    for past in 0, 4:
        yield close(Op(
            "Attention", draw.noise(2, 3, 16), draw.noise(2, 3, 4), draw.noise(2, 3, 5), None,
            draw.noise(2, 1, past, 4), draw.noise(2, 1, past, 5), outputs=4, q_num_heads=4,
            kv_num_heads=1, is_causal=1, qk_matmul_output_mode=3))


def rotations(draw):
    positions = draw.random.integers(0, 9, (2, 3))
    for interleaved in 0, 1:
        for x, size in (draw.noise(2, 3, 16), 4), (draw.noise(2, 2, 3, 8), 0):
            tables = [Weight(draw.noise(9, (size or 8) // 2)) for _ in range(2)]
            options = {"interleaved": interleaved, "rotary_embedding_dim": size, "num_heads": 2}
            yield close(Op("RotaryEmbedding", x, *tables, positions, **options))
            yield fused("RotaryEmbedding", x, positions, *tables, **options)
    yield fused("RotaryEmbedding", draw.noise(2, 3, 24), np.int64([4]), *tables)
    yield close(Op("RotaryEmbedding", x, draw.noise(2, 3, 4), draw.noise(2, 3, 4)))


def padding_masks(draw, queries, keys):
    flags = draw.bools(2, keys).astype(np.int32)
    flags[:, 0] = 1
    return np.int32([keys, 2]), flags, np.int32(draw.bools(2, queries, keys) | flags[:, None])


def projected(draw):
    x, weights, bias = draw.noise(2, 4, 6), Weight(draw.noise(6, 24) / 2), Weight(draw.noise(24))
    for mask in None, np.int32([4, 3, 1, 0]), *padding_masks(draw, 4, 4):
        yield fused("Attention", x, weights, bias, mask, num_heads=2)
    yield fused("Attention", x, weights, bias, mask, None, draw.noise(1, 2, 4, 4), num_heads=2,
                qkv_hidden_sizes=[6, 6, 12], scale=0.3, mask_filter_value=-2.0)
    yield fused("Attention", x, weights, bias, np.int32([7, 5]), draw.noise(2, 2, 2, 3, 4),
                outputs=2, num_heads=2, unidirectional=1)
    yield fused("Attention", x, weights, bias, np.int32([[0, 0, 1, 1], [0, 0, 0, 0]]), num_heads=2,
                unidirectional=1, mask_filter_value=-20.0)


def multi_head(draw):
    q, k, v, bias = draw.noise(2, 3, 8), draw.noise(2, 5, 8), draw.noise(2, 5, 6), draw.noise(22)
    for mask in None, *padding_masks(draw, 3, 5):
        yield fused("MultiHeadAttention", q, k, v, bias, mask, draw.noise(2, 1, 3, 5), num_heads=2)
    yield fused("MultiHeadAttention", q, draw.noise(2, 2, 5, 4), draw.noise(2, 2, 5, 4),
                draw.noise(24), num_heads=2)
    yield fused("MultiHeadAttention", q, draw.noise(2, 3, 8), draw.noise(2, 3, 8), None, None, None,
                draw.noise(2, 2, 4, 4), draw.noise(2, 2, 4, 4), outputs=3, num_heads=2,
                unidirectional=1)
    packed = draw.noise(2, 3, 2, 3, 4)
    apart = fused("MultiHeadAttention", *(packed[:, :, :, i].reshape(2, 3, 8) for i in range(3)),
                  num_heads=2)
    yield fused("MultiHeadAttention", packed, num_heads=2, expected=edge_cases.expected_of(apart))


def grouped_query(draw, length, room, ends, *more, packed=False, **attributes):
    batch = len(ends)
    parts = [draw.noise(batch, length, 16 * heads) for heads in (4, 2, 2)]
    parts = [np.concatenate(parts, 2), None, None] if packed else parts
    past = [draw.noise(batch, 2, room, 16) for _ in range(2)]
    return fused("GroupQueryAttention", *parts, *past, np.int32(ends) - 1,
                 Weight(max(length, *ends), np.int32), *more, outputs=3, num_heads=4,
                 kv_num_heads=2, **attributes)


def grouped(draw):
    tables = Weight(draw.noise(12, 8)), Weight(draw.noise(12, 8))
    yield grouped_query(draw, 4, 0, [4, 4], *tables, do_rotary=1)
    yield grouped_query(draw, 1, 5, [6, 3], *tables, do_rotary=1, rotary_interleaved=1, packed=True)
    yield grouped_query(draw, 3, 9, [7], local_window_size=2, softcap=2.0, scale=0.4)
    yield grouped_query(draw, 4, 6, [4, 4], smooth_softmax=1)
    padded = grouped_query(draw, 4, 6, [4, 2]).op  # whose rows of padding hold anything
    yield close(Op("Slice", padded, Weight([0]), Weight([2]), Weight([1])))
    yield grouped_query(draw, 2, 3, [5], *tables, np.int64([[7, 2]]), draw.noise(1, 4, 2, 5),
                        draw.noise(4), do_rotary=1, softcap=3.0)


def normalisations(draw):
    x, vectors = draw.noise(2, 3, 8), [Weight(draw.noise(8)) for _ in range(3)]
    for skip in draw.noise(2, 3, 8), draw.noise(3, 8):
        yield fused("SkipLayerNormalization", x, skip, *vectors, epsilon=0.1)
        yield fused("SkipSimplifiedLayerNormalization", x, skip, *vectors[:2])
    ids, segments, positions = (draw.random.integers(0, n, (2, 3), np.int32) for n in (9, 2, 5))
    tables = [Weight(draw.noise(n, 8)) for n in (9, 5, 2)]
    yield fused("EmbedLayerNormalization", ids, segments, *tables, *vectors[:2],
                np.int32([[1, 1, 0], [1, 0, 0]]), outputs=3)
    yield fused("EmbedLayerNormalization", ids, None, *tables[:2], None, *vectors[:2], None,
                positions, outputs=2)


def without_a_cpu_kernel(draw):
    """onnxruntime runs these only on GPUs, so it gets what they stand for."""
    def like(op):
        return edge_cases.expected_of(close(op))

    x, skip, (bias, scale, shift) = draw.noise(2, 3, 2, 8), draw.noise(2, 8), draw.noise(3, 8)
    yield fused("BiasAdd", x[0], bias, x[1], expected=x[0] + bias + x[1])
    yield fused("BiasSplitGelu", x[0], bias,
                expected=(x[0] + bias)[..., :4] * like(Op("Gelu", (x[0] + bias)[..., 4:]))[0])
    for inner, rows in (1, draw.noise(2, 1, 1, 8)), (0, draw.noise(1, 3, 2, 8)):
        yield fused("BiasSoftmax", x, rows, axis=3, is_inner_broadcast=inner,
                    expected=like(Op("Softmax", x + rows)))
    weights = draw.noise(8, 8)
    yield fused("GemmFastGelu", x, weights, bias,
                expected=like(Op("Gelu", x @ weights + bias, approximate="tanh")))
    total = x + skip[:, None, None] + bias
    first = total.transpose(0, 3, 1, 2).copy()
    y, = like(Op("GroupNormalization", first, scale, shift, num_groups=2))
    yield fused("GroupNorm", first, scale, shift, groups=2, activation=0, channels_last=0,
                expected=y)
    yield fused("SkipGroupNorm", x, scale, shift, skip, bias, outputs=2, groups=2, activation=1,
                expected=[(y / (1 + np.exp(-y))).transpose(0, 2, 3, 1), total])


test_operators = edge_cases.tests_of(masks, caches, rotations, projected, multi_head, grouped,
                                     normalisations, without_a_cpu_kernel, places=["host"])
test_recorded = edge_cases.tests_of(masks, places=edge_cases.RECORDED)


@pytest.mark.parametrize("case, cause", [
    (lambda draw: grouped_query(draw, 2, 3, [5, 1]), "does not fit the cache"),
    (lambda draw: close(Op("RotaryEmbedding", draw.noise(1, 1, 1, 4), draw.noise(3, 2),
                           draw.noise(3, 2), np.int64([[3]]))), "out of range"),
])
def test_a_place_past_the_cache_fails_the_run(cody, case, cause):
    model, inputs, _ = edge_cases.model_of([case(edge_cases.Draw(0))], False)
    assert cause in sketch.failure(cody, model, inputs)
