"""Holds cody's turns against llama.cpp's ids for what Jinja makes of the template."""
import time

import pypi
from language import driver, llama_cpp

pypi.use("jinja")
from jinja2.sandbox import ImmutableSandboxedEnvironment  # noqa: E402

ANSWER = "\ue000"
USERS = "Hello there", "  spaces around \n", "\nthe café 今天 🙂 <think>", ""
SYSTEMS = None, "Be brief.", " it's the\nsystem\n"


def assert_same_turns(model, template, bos, eos, systems=SYSTEMS):
    reference = llama_cpp.Reference(model, vocabulary_only=True)
    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    compiled = jinja.from_string(template)

    def render(system, *texts):
        messages = [{"role": "system", "content": system}] * (system is not None)
        messages += [{"role": ("user", "assistant")[i % 2], "content": text}
                     for i, text in enumerate(texts)]
        return compiled.render(messages=messages, add_generation_prompt=True, bos_token=bos,
                               eos_token=eos, strftime_now=time.strftime)

    def first(user, system):
        text = render(system, user)
        return reference.tokenise(text, not text.startswith(bos), True)

    cases = [(user, system) for user in USERS for system in systems]
    before = [first(*case) for case in cases]  # since midnight may change a template's date
    answers = driver.ask(model, *(driver.turn(*case) for case in cases))
    for case, ids, earlier in zip(cases, answers, before):
        assert ids == earlier or ids == first(*case), (case, render(case[1], case[0]))
    answers = driver.ask(model, *(driver.turn(user, "ignored", False) for user in USERS))
    for user, ids in zip(USERS, answers):
        # A space before the stop token is the model's to write.
        text = render(None, "Hi", ANSWER, user).split(ANSWER)[1].removeprefix(" ")
        assert ids == reference.tokenise(text, False, True), text
