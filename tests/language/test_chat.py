"""Each chat format, from a short template that is written in the manner of its models'."""
import pytest

from language import chats, driver, llama_cpp, vocabularies
from language.driver import ask, request, turn, vocabulary_file

TEXT = "message['content']"
TRIMMED = f"{TEXT} | trim"
HAS_SYSTEM = "messages[0].role == 'system'"
SYSTEM = "messages[0].content"


def out(expression):
    return "{{ " + expression + " }}"


def choice(condition, then, otherwise="''"):
    return f"{{% if {condition} %}}{out(then)}{{% else %}}{out(otherwise)}{{% endif %}}"


def loop(opening="''", **roles):
    body = "".join(choice(f"message.role == '{role}'", text) for role, text in roles.items())
    return "{% for message in messages %}" + body + "{% endfor %}" + out(opening)


def by_role(start, end, text=TEXT, thought="", roles=("system", "user", "assistant")):
    return loop(f"'{start % 'assistant'}{thought}'",
                **{role: f"'{start % role}' + {text} + {end}" for role in roles})


def instructions(start, end, before, after, text="content", bos=""):
    first = f"'{before}' + {SYSTEM} + '{after}' if {HAS_SYSTEM} and loop.index == 2 else ''"
    return ("{% for message in messages %}{% set content = (" + first + ") + message.content %}"
            + choice("message.role == 'user'", f"{bos}'{start}' + {text} + '{end}'")
            + choice("message.role == 'assistant'", "content + eos_token") + "{% endfor %}")


def chatml(line="\n", **options):
    return by_role(f"<|im_start|>%s{line}", f"'<|im_end|>' + '{line}'", **options)


def dated(date):
    start = f"'{HEADER % 'system'}Cutting Knowledge Date: December 2023\nToday Date: '"
    return (BOS + out(f"{start} + {date} + '\n\n'") + choice(HAS_SYSTEM, f"{SYSTEM} | trim")
            + "<|eot_id|>" + by_role(HEADER, "'<|eot_id|>'", TRIMMED, roles=("user", "assistant")))


def mistral7(space):
    return BOS + loop(system=f"'[SYSTEM_PROMPT]{space}' + {TEXT} + '[/SYSTEM_PROMPT]'",
                      user=f"'[INST]{space}' + {TEXT} + '[/INST]'", assistant=f"{TEXT} + eos_token")


def deepseek(thought):
    return BOS + loop(f"'<｜Assistant｜>{thought}'", system=TEXT, user=f"'<｜User｜>' + {TEXT}",
                      assistant=f"'<｜Assistant｜>' + {TEXT} + '<｜end▁of▁sentence｜>'")


BOS, HEADER = out("bos_token"), "<|start_header_id|>%s<|end_header_id|>\n\n"
LLAMA2 = "[INST] ", " [/INST]", r"<<SYS>>\n", r"\n<</SYS>>\n\n"
TEMPLATES = {
    "chatml": chatml(),
    "chatml-default": choice(f"not {HAS_SYSTEM}", r"'<|im_start|>system\nYou\'re the "
                             r'"ferry".\nBe kind.<|im_end|>\n' "'") + chatml(r"\n"),
    "chatml-thinking": BOS + chatml(r"\n", thought=r"<think>\n"),
    "phi-4": by_role("<|im_start|>%s<|im_sep|>", "'<|im_end|>'"),
    "llama-3": BOS + by_role(HEADER, "'<|eot_id|>'", TRIMMED),
    "llama-3.1": dated("'26 Jul 2024'"),
    "llama-3.2": dated("strftime_now('%d %b %Y')"),
    "llama-2": instructions(*LLAMA2, "content.strip()", "bos_token + "),
    "llama-2-one-bos": BOS + instructions(*LLAMA2),
    "mistral-0": BOS + instructions("[INST] ", " [/INST]", "", "\n"),
    "mistral-1": BOS + instructions(" [INST] ", " [/INST]", "", "\n\n"),
    "mistral-3": BOS + instructions("[INST] ", "[/INST]", "", "\n\n"),
    "mistral-nemo": BOS + instructions("[INST]", "[/INST]", "", "\n\n"),
    "mistral-7": mistral7(" "),
    "mistral-7-tekken": mistral7(""),
    "phi-3": by_role("<|%s|>' + '\n", "'<|end|>\n'"),
    "phi-4-mini": by_role("<|%s|>", "'<|end|>'"),
    "zephyr": by_role("<|%s|>\n", "eos_token + '\n'"),
    "tulu": loop("'<|assistant|>\n'", system=f"'<|system|>\n' + {TEXT} + '\n'",
                 user=f"'<|user|>\n' + {TEXT} + '\n'",
                 assistant=f"'<|assistant|>\n' + {TEXT} + eos_token + '\n'"),
    "deepseek": deepseek(""),
    "deepseek-thinking": deepseek(r"<think>\n"),
}
CONTROLS = ("<s> <|im_start|> <|im_end|> <|im_sep|> <|start_header_id|> <|end_header_id|> "
            "<|eot_id|> [/INST] <|end|> <|assistant|> <｜User｜> <｜end▁of▁sentence｜> </s>").split()
VOCABULARIES = {"bpe": lambda: vocabularies.bpe("qwen2", CONTROLS),
                "spm": lambda: vocabularies.spm(CONTROLS)}


@pytest.fixture
def model_with(tmp_path):
    return lambda template, kind="bpe": vocabulary_file(tmp_path / "model.gguf",
                                                        VOCABULARIES[kind](), template=template)


@pytest.mark.parametrize("kind", VOCABULARIES)
@pytest.mark.parametrize("name", TEMPLATES)
def test_turns_have_the_ids_of_the_rendered_template(name, kind, model_with):
    chats.assert_same_turns(model_with(TEMPLATES[name], kind), TEMPLATES[name], "<s>", "</s>")


@pytest.mark.parametrize("kind", VOCABULARIES)
@pytest.mark.parametrize("name", ["chatml", "llama-3", "llama-2", "deepseek"])
def test_a_users_text_spells_no_control_token(name, kind, model_with):
    model, marks = model_with(TEMPLATES[name], kind), "".join(CONTROLS)
    reference = llama_cpp.Reference(model, vocabulary_only=True)
    plain, marked = ask(model, turn("a", "b"), turn(marks, marks))
    controls = [[token for token in ids if not reference.piece(token)] for ids in (plain, marked)]
    assert controls[0] and controls[0] == controls[1]
    assert reference.detokenise(marked).replace("▁", " ").count(marks.replace("▁", " ")) == 2


def test_a_control_token_cannot_start_in_the_system_message_and_end_in_the_template(tmp_path):
    model = vocabulary_file(tmp_path / "model.gguf", vocabularies.bpe("qwen2", ["<s>", "x\n\n"]),
                            template=TEMPLATES["mistral-nemo"])
    assert "".join(driver.detokenise(model, *ask(model, turn("a", "x")))[0]) == \
        "[INST]x\n\na[/INST]"


@pytest.mark.parametrize("template, words", [
    (None, "has no chat template"),
    (by_role("### %s: ", "'\n'"), "does not know the format"),
    (by_role("<|%s|>\n", "''"), "does not know the format")])
def test_without_a_known_template_the_refusal_points_to_raw(template, words, model_with):
    (_, has_template), refusal = ask(model_with(template), request("i"), turn("Hello"))
    assert has_template == bool(template) and words in refusal and refusal.endswith("--raw")


def test_a_turn_that_is_not_utf8_is_refused(model_with):
    assert ask(model_with(TEMPLATES["chatml"]), turn(b"a\xe9"), turn("a", b"\xff")) == [
        "the prompt is not UTF-8 at byte 2; convert it to UTF-8",
        "the system message is not UTF-8 at byte 1; convert it to UTF-8"]
