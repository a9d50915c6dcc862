"""Mesa's own descriptions of the GPUs' instruction sets, from Debian's source package."""
import subprocess

from harness import CACHE, ROOT

FILES = (r".*/compiler/(valhall/test/assembler-cases\.txt|bifrost/ISA\.xml)"
         r"|.*/qpu/tests/qpu_disasm\.c")


def mesa_file(name):
    """The path of one of those files, which is named from Mesa's src/ on."""
    cache = CACHE / "mesa-encodings"
    subprocess.run([ROOT / "scripts" / "debian-root.sh", "--only", FILES, "trixie", "source", cache,
                    "mesa"], check=True)
    return cache / "src" / name
