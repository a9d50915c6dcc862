"""Asks cody's tokeniser through tokenise.c, and holds it against llama.cpp's."""
import random
import struct
import subprocess
import tempfile

from harness import BUILD
from language import llama_cpp, models

START, CONTROL = 1, 2
TEXTS = [
    "", " ", "  ", "\n", "a", " Hello world", "Hello  world   again \n", "\t\tx\t \ty\t",
    "naïve café, re\u0301sume\u0301 ǅ ÀÉ ßſ", "今天天气很好，カタカナ。안녕 Привет", "नमस्ते สวัสดี",
    "🙂👍🏽 👩\u200d👩\u200d👧 🇫🇷🚀\ufe0f", "one\r\ntwo\r\n\r\n  three\r", " \n \n\n  x",
    "it's we'll I'M they'VE 'd 'ſ ''s don’t x'Re", "1 12 123 1234 1234567.89 ٣٤٥ ½² Ⅷ",
    "a\u00a0b\u00a0\u00a0c \u2003d\u3000\u3000e\u2028f\u0085g\u180eh\u200bi\ufeff\x1c \x0b\x0cj",
    "for (i = 0; i < n; ++i) {\n\tsum += a[i] / 2; // ~x|y^`z`$\n}/\n", "\0 \x01\x7f\xad ▁x▁▁",
    "camelCase HTTPServer XMLHttp ÉcoleÉTÉ", "<think>a</think> <tool><tool> <thin <<tool>>",
    "<|im_start|>user\nhi<|im_end|>\n<|endoftext|> <s>x</s><unk> <0x41>[PAD562]", " " * 70 + "x",
]
FRAGMENTS = [*"aeBZstdé\u0301É中あ한٣012 \t\r\n\u00a0\u3000\u180e'.,/$~<—🙂▁", *" " * 5, "'s", "'LL",
             "the", " there", "\r\n", "<tool>", "</think>", "<|im_end|>", "<s>"]


def random_texts(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randrange(1, 24))) for _ in range(count)]


def vocabulary_file(path, vocabulary, **options):
    """A model without its tensors."""
    return models.write(path, "llama", models.describe("llama", vocabulary=vocabulary,
                                                       **options)[0])


def request(letter, flags=0, *texts):
    parts = [text if isinstance(text, bytes) else text.encode() for text in (*texts, "", "")[:2]]
    return letter.encode() + bytes([flags]) + b"".join(
        struct.pack("<I", len(part)) + part + b"\0" for part in parts)


def turn(user, system=None, is_first=True):
    return request("c", is_first | (system is not None) << 1, user, system or "")


def run(model, requests=()):
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"".join(requests))
        file.flush()
        return subprocess.run([BUILD / "tests" / "tokenise", model, file.name], text=True,
                              capture_output=True, timeout=120)


def ask(model, *requests):
    """For each request its numbers, or its refusal as a string."""
    done = run(model, requests)
    assert done.returncode == 0, done.stderr
    answers = [line[1:] if line.startswith("!") else list(map(int, line.split()))
               for line in done.stdout.splitlines()]
    assert len(answers) == len(requests)
    return answers


def detokenise(model, *lists):
    """For each list of ids, the text that each id adds, and last what the end adds."""
    answers = ask(model, *(request("d", 0, struct.pack(f"<{len(ids)}I", *ids)) for ids in lists))
    return [[part.encode("latin-1").decode() for part in "".join(map(chr, numbers)).split("\u0100")
             ][:-1] for numbers in answers]


def assert_same_ids(model, texts):
    reference = llama_cpp.Reference(model, vocabulary_only=True)
    cases = [(text, flags) for text in texts for flags in (START, CONTROL)]
    answers = ask(model, *(request("t", flags, text) for text, flags in cases))
    for (text, flags), ids in zip(cases, answers):
        assert ids == reference.tokenise(text, flags == START, flags == CONTROL), (text, flags)


def assert_same_tokens(model):
    """Their count, which of them stop, and the text of each."""
    reference = llama_cpp.Reference(model, vocabulary_only=True)
    (size, _), stops = ask(model, request("i"), request("s"))
    assert (size, stops) == (reference.size, sorted(reference.stops()))
    texts = detokenise(model, *([token] for token in range(size)))
    assert list(map("".join, texts)) == [reference.detokenise([token]) for token in range(size)]
