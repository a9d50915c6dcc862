"""The tokeniser against llama.cpp's, on generated vocabularies."""
import functools
import itertools
import random
import resource

import pytest

from language import driver, llama_cpp, vocabularies
from language.driver import CONTROL, START, TEXTS, ask, random_texts, request, vocabulary_file
from language.vocabularies import NORMAL, USER_DEFINED

SPLITS = ["default", "gpt-2", "smollm", "llama-bpe", "dbrx", "qwen2", "tekken", "gpt-4o",
          "deepseek-coder"]
ALIASES = [None, "phi-2", "mpt", "olmo", "jais", "gigachat", "mellum", "trillion", "starcoder",
           "refact", "command-r", "codeshell", "exaone", "minerva-7b", "llama3", "llama-v3",
           "falcon3", "midm-2.0", "smaug-bpe", "deepseek-r1-qwen", "stablelm2", "megrez"]


def with_tokens(vocabulary, tokens, kind=NORMAL):
    known = set(vocabulary["tokens"])
    new = [token for token in dict.fromkeys(tokens) if token not in known]
    more = {"tokens": new, "token_type": [kind] * len(new), "scores": [0.0] * len(new)}
    return {key: value + more[key] if key in more else value for key, value in vocabulary.items()}


@functools.cache
def touchy():
    """Any two bytes of the random texts merge, so a word's end in the wrong place shows."""
    vocabulary, letters = vocabularies.bpe(None), vocabularies.byte_letters()
    used = sorted({letters[byte] for byte in "".join(driver.FRAGMENTS).encode()})
    pairs = list(itertools.product(used, used))
    random.Random(0).shuffle(pairs)
    vocabulary["merges"] += map(" ".join, pairs)
    return with_tokens(vocabulary, [*map("".join, pairs), "Ġagain", "three"])  # with no merges


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


@pytest.fixture(params=["bpe", "spm"])
def model(request, path):
    return vocabulary_file(path, request.param)


@pytest.mark.parametrize("pre", SPLITS + ALIASES)
def test_byte_level_bpe_gives_llama_cpps_ids(pre, path):
    texts = TEXTS + random_texts(pre or "", 300 if pre in SPLITS else 30)
    driver.assert_same_ids(vocabulary_file(path, touchy() | {"pre": pre}), texts)


@pytest.mark.parametrize("options", [{}, {"add_space_prefix": False}, {"add_bos_token": False},
                                     {"add_eos_token": True}, {"scores": None},
                                     {"bos_token_id": None, "eos_token_id": 2**32 - 1}], ids=str)
def test_sentencepiece_gives_llama_cpps_ids(options, path):
    texts = [*TEXTS, vocabularies.TEXT, *random_texts(1, 300)]
    driver.assert_same_ids(vocabulary_file(path, vocabularies.spm() | options), texts)


@pytest.mark.parametrize("pre, options", [("llama-bpe", {"add_bos_token": False}),
                                          ("qwen2", {"add_bos_token": True, "add_eos_token": True}),
                                          ("gpt-2", {"token_type": None})], ids=str)
def test_a_files_options_come_before_its_pre_tokenisers(pre, options, path):
    driver.assert_same_ids(vocabulary_file(path, vocabularies.bpe(pre) | options), TEXTS)


@pytest.mark.parametrize("vocabulary", [vocabularies.spm, lambda: vocabularies.bpe("olmo")])
def test_the_longer_of_two_special_tokens_that_overlap_wins(vocabulary, path):
    made = with_tokens(vocabulary(), ["qz", "zqq", "qqzzq", "\n\n\n\n", "z<|im_"], USER_DEFINED)
    rng = random.Random(2)
    texts = ["".join(rng.choices([*"qqzz\n ", "\n\n", "<|im_end|>"], k=20)) for _ in range(300)]
    driver.assert_same_ids(vocabulary_file(path, made), texts)


def test_phi_3s_tokens_swallow_white_space(path):
    made = vocabularies.spm(controls=[*vocabularies.CONTROLS, "<|placeholder1|>"])
    driver.assert_same_ids(vocabulary_file(path, made, metadata={"general.name": "Phi-3"}),
                           TEXTS + random_texts(3, 300))


def test_a_byte_without_a_token_is_dropped(path):
    made = vocabularies.bpe("smollm")
    made["tokens"][4] = "none"
    driver.assert_same_ids(vocabulary_file(path, made), ["a\x04b", "\x04", ".\x04\x04."])


def test_merges_never_arrive_at_a_control_token(path):
    model = vocabulary_file(path, with_tokens(vocabularies.spm(), ["<s"]))
    spelt, typed = ask(model, request("t", CONTROL, "<s>"), request("t", 0, "<s>"))
    assert spelt == [1] and "".join(driver.detokenise(model, typed)[0]) == " <s>"


def test_each_token_has_llama_cpps_text(model):
    driver.assert_same_tokens(model)


@pytest.mark.parametrize("options", [{}, {"eot_token_id": 70, "eom_token_id": 71,
                                          "fim_pad_token_id": 72, "fim_pre_token_id": 73}], ids=str)
def test_stop_tokens_are_known_by_key_and_by_name(options, path):
    names = ("</s> <eos> <EOT> _<EOT> [EOT] [EOS] <|end|> <|end_of_text|> <|eot_id|> <|eom_id|> "
             "<end_of_turn> <end_of_utterance> <｜end▁of▁sentence｜> <|fim_pad|> <|repo_name|> "
             "<|file_sep|> <|fim_prefix|> <fim_suffix> <MID>").split()
    model = vocabulary_file(path, vocabularies.bpe("qwen2", user_tokens=names) | options)
    driver.assert_same_tokens(model)
    driver.assert_same_ids(model, ["".join(names)])


def test_text_streams_in_whole_characters_whatever_the_ids(model):
    reference, rng = llama_cpp.Reference(model, vocabulary_only=True), random.Random(4)
    of_byte = {reference.piece(token): token for token in range(reference.size)}
    edges = [of_byte[bytes([byte])] for byte in b"a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xe1\xed"
                                                b"\xf0\xf1\xf4\xf5"] + [of_byte[b""]]
    lists = [rng.choices(pool, k=12) for pool in (edges, range(reference.size)) * 500]
    for ids, parts in zip(lists, driver.detokenise(model, *lists)):
        assert "".join(parts) == reference.detokenise(ids)
    rocket = [of_byte[bytes([byte])] for byte in "🚀".encode()]
    assert driver.detokenise(model, rocket, rocket[:3], [reference.size]) == [
        ["", "", "", "🚀", ""], ["", "", "", "\ufffd"], ["", ""]]


@pytest.mark.parametrize("bad", [b"\xff", b"\x80", b"\xc3", b"\xc0\x80", b"\xe2\x82x",
                                 b"\xed\xa0\x80", b"\xf4\x90\x80\x80"])
def test_text_that_is_not_utf8_is_refused(bad, path):
    assert ask(vocabulary_file(path, "spm"), request("t", START, b"ab" + bad)) == [
        "the text is not UTF-8 at byte 3; convert it to UTF-8"]


@pytest.mark.parametrize("changes, words", [
    ({"pre": "chameleon"}, "pre-tokeniser is 'chameleon', and cody has default, gpt-2,"),
    ({"model": "bert"}, "tokeniser is 'bert'"), ({"model": None}, "has no tokeniser"),
    ({"merges": None}, "tokenizer.ggml.merges"), ({"tokens": [1, 2]}, "tokenizer.ggml.tokens"),
    ({"token_type": [1]}, "token_type has to hold a number for each token"),
    ({"eos_token_id": "2"}, "eos_token_id has to be one number")], ids=lambda value: str(value))
def test_a_vocabulary_is_refused_in_one_line(changes, words, path):
    done = driver.run(vocabulary_file(path, vocabularies.bpe("qwen2") | changes))
    assert done.returncode == 1 and words in done.stderr and done.stderr.count("\n") == 1


def cpu_seconds():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


@pytest.mark.parametrize("pre", ["spm", "default", "llama-bpe", "tekken"])
def test_long_runs_take_no_quadratic_time(pre, path):
    """That would be minutes for each."""
    made = vocabularies.spm() if pre == "spm" else touchy() | {"pre": pre}
    model = vocabulary_file(path, with_tokens(made, ["\t" * 9, "\t" * 8], USER_DEFINED))
    units = "e", "B", " ", "\t", "\n ", "1", "'", "中", "<tool>", vocabularies.TEXT
    texts = [unit * (200_000 // len(unit)) + "x" for unit in units]
    before = cpu_seconds()
    answers = ask(model, *(request("t", 0, text) for text in texts))
    assert cpu_seconds() - before < 10
    reference = llama_cpp.Reference(model, vocabulary_only=True)
    pieces = [reference.piece(token) for token in range(reference.size)]
    for text, ids in zip(texts, answers):
        spelt = b"".join(map(pieces.__getitem__, ids)).decode()
        assert spelt.replace(" ", "") == text.replace(" ", "") and len(spelt) >= len(text)
