"""One small model through each way in: the command, C, Python, gpushimd and the trusted client."""
import io
import json
import os
import pty
import subprocess
import sys
import time

import numpy as np
import pytest

from harness import BUILD, CODY
from language import llama_cpp, models
from language.greedy import PROMPT, SMALL, assert_greedy, generate
from language.world import BIND, LOAD, READ, RUN, STEP, TRUSTED, UPLOAD, World
from varint import read_varint, varints

CONTEXT = 128
TEMPLATE = ("{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' + "
            "message.content + '<|im_end|>\\n' }}{% endfor %}"
            "{{ '<|im_start|>assistant\\n' }}")
SAMPLED = "--temperature", 1.5, "--top-k", 20, "--top-p", 0.9, "--seed", 7


def make(path, seed=0):
    return models.make(path, "qwen2", seed=seed, dtype="Q8_0", context=CONTEXT, template=TEMPLATE,
                       **SMALL)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with World(tmp_path_factory.mktemp("language")).running() as world:
        world.model = make(world.folder / "model.gguf")
        world.ask = lambda *options, prompt=PROMPT, model=world.model: generate(
            world.device, model, *options, prompt=prompt)
        world.raw = world.ask("--raw", "--tokens", 16, "--cloud", world.cloud.address)
        world.chat = world.ask("--tokens", 16)
        world.sampled = world.ask("--tokens", 16, *SAMPLED)
        world.bundle = world.publish(world.model, "model")
        assert {len(answer["ids"]) for answer in (world.raw, world.chat, world.sampled)} == {16}
        yield world


def test_raw_text_and_a_turn_are_llama_cpps(world):
    turn = f"<|im_start|>user\n{PROMPT}<|im_end|>\n<|im_start|>assistant\n"
    assert_greedy(world.model, world.raw)
    assert_greedy(world.model, world.chat, turn)
    assert world.raw["end"] == "tokens"


def test_two_recordings_serve_every_prompt_and_other_weights(world):
    other = make(world.folder / "other.gguf", seed=1)
    for words in 1, 2, 7, 36, 37, 38, 73, 74:
        prompt = "~" * words
        answer = world.ask("--raw", "--tokens", 3, prompt=prompt, model=other)
        assert len(answer["prompt_ids"]) == words
        assert_greedy(other, answer, prompt)
    assert len(list((world.folder / "device/recordings").iterdir())) == 2


def test_a_plan_takes_its_weights_from_a_file_or_a_model(world):
    world.device("pack", world.model, "-o", "model.plan", "--weights-out", "model.weights")
    for weights in "model.weights", world.model:
        assert world.ask("--tokens", 16, "--weights", weights, model="model.plan") == world.chat
    assert "holds no weights" in world.device.refusal("generate", "model.plan", "--prompt", "a")


def test_sampling_follows_its_seed(world):
    assert world.ask("--tokens", 16, *SAMPLED) == world.sampled != world.chat
    assert world.ask("--tokens", 16, *SAMPLED, "--seed", 8) != world.sampled
    assert len({str(world.ask("--tokens", 16, "--temperature", 2)) for _ in range(3)}) > 1
    for narrow in ("--top-k", 1), ("--top-p", 1e-6):
        assert world.ask("--tokens", 16, "--temperature", 5, *narrow) == world.chat


def test_a_stop_token_ends_the_answer_and_is_left_out(world):
    reference, ids = llama_cpp.Reference(world.model), world.raw["ids"]
    at = next(i for i in range(2, 16) if ids.index(ids[i]) == i and
              reference.piece(ids[i]).isascii() and reference.piece(ids[i]).decode().isprintable())
    answer = world.ask("--raw", "--stop", reference.piece(ids[at]).decode())
    assert (answer["ids"], answer["end"]) == (ids[:at], "stop")


def test_a_full_context_ends_clearly(world):
    done = world.device.run("generate", world.model, "--raw", "--json", "--prompt",
                            "~" * (CONTEXT - 2))
    answer = json.loads(done.stdout)
    assert (done.returncode, len(answer["ids"]), answer["end"]) == (0, 3, "context")
    assert "the context is full" in done.stderr
    assert_greedy(world.model, answer, None)
    assert "129 tokens, and 128 of 128 are free" in world.device.refusal(
        "generate", world.model, "--raw", "--prompt", "~" * (CONTEXT + 1))


def test_a_prompt_comes_from_a_pipe_or_a_file_as_people_save_it(world):
    saved = ("\ufeff" + PROMPT + "\n").replace("\n", "\r\n").encode()
    (world.folder / "prompt.txt").write_bytes(saved)
    command = [CODY, "generate", world.model, "--tokens", "16"]
    for more in [], ["--prompt-file", "prompt.txt"]:
        printed = subprocess.check_output(command + more, input=saved, cwd=world.folder,
                                          env=world.device.env)
        assert printed.decode() == world.chat["text"] + "\n"


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_full_disk_is_a_failure_and_a_reader_that_has_left_is_none(world, form):
    command = [CODY, "generate", world.model, "--prompt", PROMPT, "--tokens", "16", *form]
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, open(writer, "w") as unread:
        lost, left = (subprocess.run(command, env=world.device.env, stdout=to, text=True,
                                     stderr=subprocess.PIPE) for to in (full, unread))
    assert lost.returncode == 1 and "cannot write to standard output" in lost.stderr
    assert (left.returncode, left.stderr) == (0, "")


def test_a_conversation_on_a_terminal_keeps_its_turns(world):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Hello\n\n" + b"~" * CONTEXT + b"\nAnd then?\n\x04")
    done = subprocess.run([CODY, "generate", world.model, "--json", "--tokens", "8"], text=True,
                          stdin=terminal, env=world.device.env, capture_output=True, check=True)
    os.close(keyboard)
    os.close(terminal)
    first, second = map(json.loads, done.stdout.splitlines())
    assert done.stderr.count("the context is full") == 1
    second["prompt_ids"] = first["prompt_ids"] + first["ids"] + second["prompt_ids"]
    assert_greedy(world.model, second, None)


def test_a_fault_costs_no_token(world):
    command = "generate", world.model, "--json", "--tokens", 16, "--prompt", PROMPT
    for fault in "bad-pte@20", "offline@70":
        assert json.loads(world.device(*command, CODY_SIM=fault)) == world.chat
    assert "the language model" in world.device.refusal(*command, CODY_SIM="offline@70+")


@pytest.mark.parametrize("options, status, words", [
    (["--temperature", "-1"], 2, "--temperature is a number from 0"),
    (["--temperature", "0,7"], 2, "such as 0.7"),
    (["--top-p", "0"], 2, "--top-p is above 0"),
    (["--tokens", "0"], 2, "--tokens takes a whole number from 1"),
    (["--context", "129"], 1, "at most 128 tokens"),
    (["--stop", "no such token"], 1, "not one token"),
    (["--raw", "--system", "Be brief."], 1, "--raw applies none"),
    (["--input", "prompt.sealed"], 2, "go together"),
])
def test_a_bad_option_gets_one_line(world, options, status, words):
    assert words in world.device.refusal("generate", world.model, "--prompt", "a", *options,
                                         "--cloud", world.cloud.address, status=status)


def test_weights_that_give_no_number_are_told_of(world):
    damaged = make(world.folder / "nan.gguf")
    file = models.gguf.GGUFReader(damaged, "r+")
    next(each for each in file.tensors if each.name == "output_norm.weight").data[0] = np.nan
    file.data.flush()
    assert "not finite" in world.device.refusal("generate", damaged, "--prompt", "a")
    assert "cody generate" in world.device.refusal("run", world.model, "--top", 1)


def test_the_c_example_streams(world):
    printed = subprocess.check_output([BUILD / "examples/chat", world.model, "16"],
                                      input=b"Hello\n", env=world.device.env)
    assert printed.decode() == world.ask("--tokens", 16, prompt="Hello")["text"] + "\n"


PROGRAM = """
import json, sys
import cody

with cody.LanguageModel(sys.argv[1], **json.loads(sys.argv[2])) as model:
    answer = model.generate(sys.argv[3], tokens=16, temperature=1.5, top_k=20, top_p=0.9, seed=7)
    pieces = [next(answer)]
    assert 0 < len(answer.ids) < 16 and answer.end is None
    print(flush=True)
    sys.stdin.readline()
    pieces += answer
    assert "".join(pieces) == answer.text and model.ids == answer.prompt_ids + answer.ids
    print(json.dumps({key: getattr(answer, key) for key in ("prompt_ids", "ids", "text", "end")}))
    unfinished = model.generate("More")
    model.forget()
    try:
        unfinished.read()
        sys.exit("an answer went on in another conversation")
    except cody.InvalidArgument:
        print(json.dumps(model.generate(sys.argv[3], tokens=16).read()))
"""


def run_program(world, model, meanwhile=lambda: None, **options):
    """`meanwhile` is called between two tokens."""
    with subprocess.Popen([sys.executable, "-c", PROGRAM, model, json.dumps(options), PROMPT],
                          cwd=world.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True,
                          env={**world.device.env, "PYTHONPATH": BUILD / "python"}) as program:
        assert program.stdout.readline()
        meanwhile()
        lines = program.communicate("\n")[0].splitlines()
    assert list(map(json.loads, lines)) == [world.sampled, world.chat["text"]]


def test_python_streams(world):
    run_program(world, world.model)


@pytest.fixture
def daemon(world):
    """One that has a cloud. Gives its status."""
    with subprocess.Popen([BUILD / "bin/gpushimd", "--socket", "plain", "--cloud",
                           world.cloud.address], cwd=world.folder, env=world.device.env,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield lambda: dict(line.split() for line in
                           world.device("daemon", "status", "--daemon", "plain").splitlines())
        process.terminate()


def test_others_get_the_gpu_between_two_tokens(world, daemon):
    def others():
        assert world.ask("--tokens", 16, "--daemon", "plain") == world.chat
        world.device("daemon", "yield", "--daemon", "plain", "--", "true")

    run_program(world, world.model, others, runtime="daemon", socket="plain")
    run_program(world, world.bundle, lambda: world.device("daemon", "yield", "--daemon", "socket",
                                                          "--", "true"),
                runtime="daemon-tee", socket="socket")


def test_a_preempted_step_is_all_that_runs_again(world, daemon):
    world.ask("--tokens", 1, "--daemon", "plain")
    command = [CODY, "generate", world.model, "--json", "--daemon", "plain", "--tokens", "16",
               "--prompt", PROMPT]
    steps = 16 + -(-(len(world.chat["prompt_ids"]) - 1) // 36)
    deadline = time.monotonic() + 120
    while int((before := daemon())["preemptions"]) < 3:
        assert time.monotonic() < deadline
        with subprocess.Popen(command, cwd=world.folder, env=world.device.env,
                              stdout=subprocess.PIPE) as program:
            while program.poll() is None:
                world.device("daemon", "yield", "--daemon", "plain", "--", "true")
            assert json.load(program.stdout) == world.chat
        assert int(daemon()["replays"]) - int(before["replays"]) == steps


def test_a_bundle_answers_as_the_file_does_and_pays_for_each_step(world):
    bundle = world.publish(world.model, "counted", "--runs", 1000)
    assert world.ask("--daemon", "socket", "--tokens", 16, model=bundle) == world.chat
    assert world.keys()["counted"]["runs_left"] == 1000 - 16 - 2
    assert world.ask_sealed(bundle, "--prompt", PROMPT, "--tokens", 16, *SAMPLED) == {
        key: world.sampled[key] for key in ("ids", "text", "end")}
    printed = subprocess.check_output([CODY, *world.unsealing(bundle)], cwd=world.folder,
                                      env=world.user.env)
    assert printed.decode() == world.sampled["text"] + "\n"
    assert "stale" in world.device.refusal(*world.answering(bundle))
    assert "--manifest" in world.user.refusal(*world.unsealing(bundle)[:-2])


def windows(data, size=12):
    found = {bytes(data[at:at + size]) for at in range(0, len(data) - size + 1, 4)}
    return {window for window in found if len(set(window)) > 3}


def leaks(secret, data):
    return sum(window in data for window in sorted(windows(secret))[::7] or windows(secret))


def test_no_weight_prompt_or_logit_crosses_the_boundary_or_the_wire(world):
    world.device("pack", world.model, "-o", "model.plan", "--weights-out", "model.weights")
    weights = (world.folder / "model.weights").read_bytes()[1000:-1000][:20000]
    prompt, answer = (np.uint32(world.chat[key]).tobytes() for key in ("prompt_ids", "ids"))

    def crossing(action):
        with world.tapped() as seen:
            action()
        steps = [reply for request, reply in seen if request[1] == TRUSTED and request[3] == STEP]
        return b"".join(map(b"".join, seen)), steps

    # What the tap finds of a model that is not sealed, and with no data owner.
    plain, _ = crossing(lambda: world.ask("--tee", "--daemon", "tap", "--tokens", 16))
    assert leaks(weights, plain) > 100 and leaks(prompt, plain) > 3
    data, steps = crossing(lambda: world.ask("--daemon", "tap", "--tokens", 16, model=world.bundle))
    assert not leaks(weights, data) and leaks(prompt, data) > 3
    assert len(steps) > 16 and max(map(len, steps)) <= 5  # three bytes, and a token's id
    data, steps = crossing(lambda: world.ask_sealed(world.bundle, "--prompt", PROMPT,
                                                    "--tokens", 16, socket="tap"))
    assert [step[3:] for step in steps] == [b"\1"] * 17 + [b"\0"]
    data += (world.folder / "prompt.sealed").read_bytes()
    data += (world.folder / "answer.sealed").read_bytes()
    assert not any(leaks(secret, data) for secret in (weights, prompt, answer, PROMPT.encode()))

    sent = []
    for seed, text in (0, PROMPT), (1, "~"):
        world.spy()("generate", make(world.folder / "spied.gguf", seed), "--prompt", text,
                    "--fresh", "--tokens", 1 + seed, "--cloud", world.cloud.address)
        sent.append((world.folder / "sent").read_bytes())
        (world.folder / "sent").unlink()
    assert sent[0] == sent[1] and len(sent[0]) > 1000


def in_place_of_a_step(*call):
    return lambda given: bytes(call) if given[0] == STEP else given


def step(position=0, count=1, samples=1, temperature=0.0, first=0):
    return bytes([STEP]) + (np.uint32([position, count, samples]).tobytes() +
                            np.float32([temperature, 1]).tobytes() +
                            np.uint32([0, 0, 0, first] + [0] * 35).tobytes())


@pytest.mark.parametrize("call, words", [
    (bytes([RUN]), "out of turn"),
    *((bytes([READ, buffer, 0]), "out of turn") for buffer in (0, 9)),
    (bytes([BIND, 0, 0, 1]), "may not be given in plain"),
    (bytes([STEP]), "comes from the caller"),
    (step(position=CONTEXT), "out of range"),
    (step(position=CONTEXT - 1, count=2, samples=0), "out of range"),
    (step(count=37, samples=0), "out of range"),
    (step(first=1 << 20), "out of range"),
    (step(temperature=np.nan), "out of range"),
])
def test_the_trusted_client_takes_nothing_but_sound_steps(world, call, words):
    with world.tapped(in_place_of_a_step(*call)):
        assert words in world.device.refusal("generate", world.bundle, "--daemon", "tap",
                                             "--prompt", "a")


def test_a_data_owners_session_takes_no_plain_step(world):
    world.seal(world.bundle, "--prompt", "a")
    with world.tapped(in_place_of_a_step(*step())):
        assert "no step may be given in plain" in world.device.refusal(
            *world.answering(world.bundle, "tap"))


def test_the_tokens_recording_alone_gets_no_key(world):
    """As an ordinary model it would give its logits."""
    with world.tapped() as seen:
        world.ask("--daemon", "tap", "--tokens", 1, model=world.bundle)
    load = next(request[4:] for request, _ in seen if request[1] == TRUSTED and request[3] == LOAD)
    first_size = read_varint(io.BytesIO(load[2:]))

    def alone(call):
        if call[0] == UPLOAD:
            rest = io.BytesIO(call[1:])
            assert read_varint(rest) > first_size and read_varint(rest) == 0
            return call[:1] + varints(first_size, 0) + rest.read(first_size)
        return call[:3] if call[0] == LOAD else call

    with world.tapped(alone):
        assert "the prompt's recording is missing" in world.device.refusal(
            "generate", world.bundle, "--daemon", "tap", "--prompt", "a")


def test_a_bundle_with_another_vocabulary_is_refused(world):
    whole = (world.folder / world.bundle).read_bytes()
    (world.folder / "bad.bundle").write_bytes(whole.replace(b"<|im_end|>", b"<|im_enD|>"))
    assert "plan is damaged" in world.device.refusal("generate", "bad.bundle", "--daemon", "socket",
                                                     "--prompt", "a")
    world.device("attest", "report", world.bundle, *world.tee, "-o", "report")
    assert "plan is damaged" in world.user.refusal(
        "seal", "inputs", "--manifest", "bad.bundle", "--report", "report", *world.trust,
        "--prompt", "a", "-o", "prompt.sealed")
