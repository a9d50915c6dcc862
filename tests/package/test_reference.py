"""The command reference, the man pages and the completion all say what the commands' help says."""
import gzip
import re
import subprocess

import pytest

from harness import BUILD, ROOT

OPTION = r"(?<![\w-])--[a-z][a-z-]*"
COMPLETE = """source "$1"; COMP_LINE=$2; COMP_POINT=${#2}; COMP_WORDBREAKS=' :='; _cody
              echo "${COMPREPLY[*]}" """


def commands(cody):
    return re.findall(r"^  (\w+)", cody("--help"), re.M)


def test_the_reference_is_up_to_date():
    fresh = subprocess.check_output([ROOT / "packaging/reference.sh", "--print"], text=True)
    assert (ROOT / "docs/commands.md").read_text() == fresh, "run packaging/reference.sh"


def test_the_reference_has_every_variable_of_cody():
    folders = "base", "cli", "client", "cloud", "opencl", "proto"
    sources = "".join(path.read_text() for folder in folders
                      for path in (ROOT / folder).rglob("*.[ch]"))
    read = set(re.findall(r'(?:getenv\(|variable\(|_VARIABLE |OPTION_\w+, )"(CODY_\w+)"', sources))
    assert read == set(re.findall(r"^\| `(CODY_\w+)`", (ROOT / "docs/commands.md").read_text(),
                                  re.M))


def test_each_man_page_has_every_word_of_its_help(cody):
    for name in ["", *commands(cody)]:
        page = BUILD / "packaging/man1" / f"cody{name and '-'}{name}.1.gz"
        done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
                              input=gzip.decompress(page.read_bytes()), capture_output=True)
        assert not done.stderr, name
        shown = set(done.stdout.decode().split())
        assert set(cody(*name.split(), "--help").replace("`", "").split()) - shown == {"usage:"}
        assert ("CODY_HOME" in shown) == (not name)


def complete(line):
    return subprocess.check_output(
        ["bash", "-c", COMPLETE, "bash", ROOT / "packaging/cody.bash", line], text=True,
        env={"PATH": f"{BUILD}/bin:/usr/bin:/bin"}).split()


def test_completion_has_every_command_and_option(cody):
    assert complete("cody ") == sorted(commands(cody))
    for name in ("record", "replay", "fleet"):
        assert set(complete(f"cody {name} --")) >= set(
            re.findall(OPTION, re.sub("`.*?`", "", cody(name, "--help"))))


@pytest.mark.parametrize("line, words", [
    ("cody rec", ["record"]),
    ("cody fleet ro", ["root", "rotate"]),
    ("cody daemon ", ["status", "yield"]),
    ("cody record m.onnx --mode m", ["m", "md", "mds"]),
    ("cody record m.onnx --sim ", ["full", "timing"]),
    ("cody replay m.cody --fit ", ["crop", "letterbox", "stretch"]),
    ("cody replay --gpu sim:g57-mt8192", ["g57-mt8192"]),
    ("gpushimd --gpu sim:g57-mt8192", ["g57-mt8192"]),
    ("gpushimd --max-", ["--max-memory", "--max-store"]),
    ("cody record ", []),  # which leaves the files to bash
    ("cody replay m.cody --input ", []),
])
def test_completion(line, words):
    assert complete(line) == words
