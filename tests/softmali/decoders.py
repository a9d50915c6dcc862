"""What softmali's decoders make of a word."""
import json
import subprocess

from harness import BUILD


def describe(decoder, words):
    lines = subprocess.run([BUILD / "tests" / "softmali-describe", decoder], text=True, check=True,
                           input="\n".join(f"{word:x}" for word in words),
                           capture_output=True).stdout.splitlines()
    assert len(lines) == len(words)
    return [json.loads(line) for line in lines]
