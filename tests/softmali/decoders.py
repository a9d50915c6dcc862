"""Mesa's own descriptions of the instruction sets, and what softmali's decoders make of a word."""
import json
import subprocess

from harness import BUILD, CACHE, ROOT


def mesa_file(name):
    """A file of Mesa's compiler for Mali, from Debian's source package."""
    cache = CACHE / "mesa-cases"
    subprocess.run([ROOT / "scripts" / "debian-root.sh", "--only",
                    r".*/compiler/(valhall/test/assembler-cases\.txt|bifrost/ISA\.xml)", "trixie",
                    "source", cache, "mesa"], check=True)
    return cache / "src/panfrost/compiler" / name


def describe(decoder, words):
    lines = subprocess.run([BUILD / "tests" / "softmali-describe", decoder], text=True, check=True,
                           input="\n".join(f"{word:x}" for word in words),
                           capture_output=True).stdout.splitlines()
    assert len(lines) == len(words)
    return [json.loads(line) for line in lines]
