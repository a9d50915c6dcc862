"""Small vocabularies, learnt from one text, as the "tokenizer.ggml." entries of a GGUF file."""
import functools
from collections import Counter

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
TEXT = """The ferry leaves the harbour at 7:45, and it's usually there before the rain is.
"We'll wait," she said. They've waited since 1987; I'm sure that you'd have left, DON'T YOU?
Hello world! Hello there, the quick answer is that 12345 + 67890 = 80235, or 3.14159 of it.
Le café près de l'église est fermé, naïve élève. Über die Straße läuft ein Bär. ¿Qué pasó, señor?
今日は天気がいいです。今天的天气很好，我们去公园。 안녕하세요 Привет, мир! 🙂🙂 👍🏽 🚀
int main(void) {\r\n\tfor (int i = 0; i < 100; i++) {\r\n\t\tsum += table[i];\r\n\t}\r\n}\n\n
def mean(values):\n    if not values:\n        return None\n    return sum(values) / len(values)\n
system user assistant: what is the weather in the north, and when does the next train leave?
"""
CONTROLS = "<|endoftext|>", "<|im_start|>", "<|im_end|>"
USER_TOKENS = "<think>", "</think>", "<tool>"


def byte_letters():
    """Byte-level BPE writes each byte as a visible character."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in visible]
    return [chr(byte if byte in visible else 256 + others.index(byte)) for byte in range(256)]


@functools.cache
def learn(text, count):
    """Merges cross the ends of words too, so that a text which is split wrongly gets other ids."""
    symbols, merges = list(text), []
    for _ in range(count):
        pairs = Counter(zip(symbols, symbols[1:]))
        best = max(pairs, key=lambda pair: (pairs[pair], -len(pair[0]) - len(pair[1])))
        merges.append(best)
        merged = []
        for symbol in symbols:
            if merged and (merged[-1], symbol) == best:
                merged[-1] += symbol
            else:
                merged.append(symbol)
        symbols = merged
    return merges


def entries(model, kinds, size, **more):
    """`kinds` has each token's type. Unused tokens pad it, by default to an odd count."""
    size = size or len(kinds) | 1
    assert size >= len(kinds)
    kinds |= {f"[PAD{token}]": UNUSED for token in range(len(kinds), size)}
    return {"model": model, "tokens": list(kinds), "token_type": list(kinds.values()), **more}


def bpe(pre, controls=CONTROLS, user_tokens=USER_TOKENS, size=None):
    """The first control token begins a text, and the last ends it."""
    letters = byte_letters()
    merges = learn("".join(letters[byte] for byte in TEXT.encode()), 300)
    kinds = dict.fromkeys([*letters, *map("".join, merges)], NORMAL)
    first = len(kinds)
    kinds |= dict.fromkeys(controls, CONTROL) | dict.fromkeys(user_tokens, USER_DEFINED)
    return entries("gpt2", kinds, size, pre=pre, merges=list(map(" ".join, merges)),
                   bos_token_id=first, eos_token_id=first + len(controls) - 1)


def spm(controls=CONTROLS, user_tokens=USER_TOKENS, size=None):
    text = TEXT.replace(" ", "▁").translate(dict.fromkeys(map(ord, "\r\n\t🚀")))
    pieces = [*map("".join, learn(text, 250)), *sorted(set(text))]
    kinds = {"<unk>": UNKNOWN, "<s>": CONTROL, "</s>": CONTROL}
    kinds |= {f"<0x{byte:02X}>": BYTE for byte in range(256)} | dict.fromkeys(pieces, NORMAL)
    kinds |= dict.fromkeys(controls, CONTROL) | dict.fromkeys(user_tokens, USER_DEFINED)
    made = entries("llama", kinds, size, bos_token_id=1, eos_token_id=2, unknown_token_id=0)
    # Scores come in equal pairs, so ties are tried too.
    return made | {"scores": [-float(token // 2) for token in range(len(made["tokens"]))]}
