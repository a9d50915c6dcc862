"""Runs tests of Debian's piglit on the simulated board's stock kernel driver and Mesa."""
import re
import subprocess
from functools import cache
from pathlib import Path

from bench.cloud import ROOT
from bench.simboard import CSF_PROFILE, PI_PROFILE, Board

SUITES = ("arb_compute_shader", "arb_shader_storage_buffer_object", "glsl-es-3.10")
# The programs of those suites that dispatch compute shaders and draw nothing.
PROGRAMS = ("dlist", "indirect-compute", "local-id", "zero-dispatch-size")
BUILT_INS = ("glsl-4.30", "amd_shader_trinary_minmax")
# Both of Mesa's drivers offer desktop OpenGL 3.1, and these tests ask for more than they use.
# Between tests shader_runner resets the state of tessellation, and takes an error there for the
# next test's.
ENVIRONMENT = ("export LD_LIBRARY_PATH=/opt/lib PIGLIT_SOURCE_DIR=/opt "
               "PIGLIT_PLATFORM=surfaceless_egl MESA_SHADER_CACHE_DISABLE=true "
               "MESA_GL_VERSION_OVERRIDE=4.3 MESA_GLSL_VERSION_OVERRIDE=430 "
               "MESA_EXTENSION_OVERRIDE='+GL_ARB_compute_shader +GL_ARB_tessellation_shader' "
               "MESA_LOADER_DRIVER_OVERRIDE=$(cat /share/driver) PIGLIT_NO_WINDOW=1 "
               "LD_PRELOAD=/cody/libwide-groups.so WIDE_GROUPS=$(cat /share/workgroup)\n")
G57_WORKGROUP, OTHER_WORKGROUPS = 512, {CSF_PROFILE: 1024, PI_PROFILE: 256}
BATCH = 60
THREADS = 3  # of a generated test, which all do the same; some ask for more than the GPUs allow


@cache
def cached():
    return Path(subprocess.check_output([ROOT / "simboard/piglit.sh"], text=True).strip())


def boot(folder, profile, options=(), workgroup=None):
    """A board with its driver bound and piglit in /opt. `workgroup` replaces the GPU's limit."""
    board = Board(folder, profile, ["--opt", cached() / "piglit.erofs", "--slow", "20", *options],
                  f"workgroup={workgroup}" if workgroup else "")
    own = OTHER_WORKGROUPS.get(profile, G57_WORKGROUP)
    (folder / "workgroup").write_text(str(workgroup or own))
    (folder / "driver").write_text(board.mesa_driver)
    board.bind(board.stock_driver)
    return board


def is_compute_only(text):
    sections = set(re.findall(r"^\[([a-z ]*shader[a-z ]*)\]", text, re.M))
    code = re.sub(r"(?m)^#(?!version|extension|define).*|//.*", "", text)
    return sections == {"compute shader"} and not re.search(r"image|texture|sampler", code, re.I)


def compute_tests():
    """Name to text, for each execution test of SUITES without graphics, images or textures."""
    spec = cached() / "tree/tests/spec"
    paths = [path for suite in SUITES for path in (spec / suite).rglob("*.shader_test")
             if not {"linker", "compiler"} & set(path.relative_to(spec).parts)]
    return {f"{path.relative_to(spec).parts[0]}/{path.stem}": text for path in sorted(paths)
            if is_compute_only(text := path.read_text())}


def without_image(text):
    """A generated test stores a colour in an image; this has it count the right colours instead."""
    shader, script = text.split("[test]")
    shader = re.sub(r"local_size_x = \d+", f"local_size_x = {THREADS}", shader)
    shader = shader.replace("writeonly uniform image2D tex;",
                            "layout(binding = 0) uniform atomic_uint right;\nuniform vec4 colour;")
    shader = shader.replace("imageStore(tex, coord, tmp_color);",
                            "if (tmp_color == colour) atomicCounterIncrement(right);")
    script, checks = re.subn(r"compute 1 1 1\nprobe rgba? \d+ 0 (.*)",
                             r"uniform vec4 colour \1\ncompute 1 1 1", script)
    assert checks and "probe" not in script and "imageStore" not in shader
    script = re.sub(r"(?m)^(clear|uniform int tex|texture|image|fb) ?.*\n", "", script)
    return (f"{shader}[test]\natomic counters 1{script}"
            f"probe atomic counter 0 == {checks * THREADS}\n")


def built_in_tests():
    """Name to text, for piglit's generated test of each GLSL function and operator on each type."""
    spec = cached() / "tree/generated_tests/spec"
    return {f"built-in/{path.stem}": without_image(path.read_text()) for suite in BUILT_INS
            for path in sorted((spec / suite).glob("execution/built-in-functions/cs-*"))}


def run_program(board, command):
    """Gives "pass", or else all that the program and the GPU said."""
    done = board.run(ENVIRONMENT + command)
    said = done.stdout + done.stderr + "\n".join(board.complaints())
    return "pass" if 'PIGLIT: {"result": "pass"' in done.stdout else said


def run_programs(board):
    return {f"arb_compute_shader/{name}":
            run_program(board, f"/opt/bin/arb_compute_shader-{name} -auto -fbo")
            for name in PROGRAMS}


def run_shader_tests(board, tests):
    """Name to result. Starting Mesa takes seconds, so many tests share a process."""
    results, left = {}, list(tests)
    while left:
        batch = left[:BATCH]
        for number, name in enumerate(batch):
            (board.folder / f"{number}.shader_test").write_text(tests[name])
        files = " ".join(f"{number}.shader_test" for number in range(len(batch)))
        done = board.run(f"{ENVIRONMENT}/opt/bin/shader_runner {files} -auto -fbo "
                         "-report-subtests 2>&1")
        # shader_runner clears its window before each test, which no test looks at.
        complaints = "\n".join(line for line in board.complaints()
                               if not re.search(r"\(fragment\)|a control list", line))
        parts = re.split(r'PIGLIT: {"subtest": {"(\d+)" : "(\w+)"}}', done.stdout)
        for said, number, result in zip(parts[0::3], parts[1::3], parts[2::3]):
            results[batch[int(number)]] = result if result == "pass" else said + result + complaints
        crashed = next((name for name in batch if name not in results), None)
        if crashed:
            results[crashed] = f"{parts[-1]}status {done.returncode}\n{complaints}"
        left = [name for name in left if name not in results]
    return results


def known_failures(profile):
    """The names in known-failures.txt that apply to a profile."""
    rows = [line.split(maxsplit=2) for line in
            Path(__file__).with_name("known-failures.txt").read_text().splitlines()
            if line and not line.startswith("#")]
    return {name for name, gpus, _reason in rows if re.match(gpus, profile)}
