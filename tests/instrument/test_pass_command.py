"""What cody-instrument refuses, how it reads its inputs, and its profile."""
import subprocess

import pytest

from rig import HERE, PASS, Drivers, call, needs_pass, run_pass

pytestmark = needs_pass
MACHINE = (HERE / "machine.driver").read_text()


def source_of(folder, text):
    """A driver whose own text starts on line 2."""
    (folder / "src").mkdir(exist_ok=True)
    path = folder / "src" / "driver.c"
    path.write_text(f'#include "{HERE}/machine.h"\n{text}\n')
    return path


def attempt(folder, text, description=MACHINE):
    (folder / "the.driver").write_bytes(description.encode())
    return run_pass(folder, [source_of(folder, text)], "--output", folder / "out",
                    description=folder / "the.driver")


def refusal(folder, *args):
    done = attempt(folder, *args)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    assert not (folder / "out").exists()
    return done.stderr


@pytest.mark.parametrize("code, cause", [
    ("int f(struct device *dev) { return read8(dev->registers); }", "read8() accesses registers"),
    ("int f(struct device *dev) { return read64(dev->registers); }", "read64() accesses registers"),
    ("uint32_t (*reader)(const void *) = read32;", "the address of read32() is taken"),
    ("void take(void *); void f(void) { take(write32); }", "the address of write32() is taken"),
    ("int f(struct device *dev) { return *(volatile int *)(dev->registers + 4); }",
     "through a plain pointer"),
    ("void f(struct device *dev) { int *p = (int *)dev->registers; p[2] = 1; }",
     "through a plain pointer"),
    ("static void g(char *p) { *p = 1; } void f(struct device *dev) { g(&dev->registers[4]); }",
     "through a plain pointer"),
    ("void f(struct device *dev) { __builtin_memset(dev->registers, 0, 8); }", "given registers"),
])
def test_an_access_that_cannot_be_handled_fails_with_its_place(code, cause, tmp_path):
    (tmp_path / "kernel.h").write_text(
        "static inline uint64_t read64(char *p) { return read32(p) | (uint64_t)read32(p + 4); }\n")
    message = refusal(tmp_path, '#include "../kernel.h"\n'
                      f"void fine(struct device *dev) {{ WRITE(REG_A, 1); }}\n{code}")
    assert "driver.c:4: " in message and cause in message


@pytest.mark.parametrize("line, cause", [
    ("reed read32(address)", "the.driver:2: unknown keyword 'reed'"),
    ("read read32", "the.driver:2: expected the form 'read NAME(address)'"),
    ("write write32(address)", "expected the form 'write NAME(value, address)'"),
    ("read read32(address,)", "expected the form"),
    ("delay delay_us(time *)", "')' is not a number"),
    ("delay delay_us(time / 0)", "'0' is not a number"),
    ("inert", "name is missing"),
    ("inert lock, unlock", "'lock,' is not a C name"),
    ("inert lock\nexternalises lock", "the.driver:3: lock is described twice"),
    ("use absent.driver", "absent.driver: No such file"),
    ("use the.driver", "in a circle"),
    ("read read32(address)\nredirect READ other", "nothing refers to READ; if it is a macro"),
    ("read read32(_, address)", "driver.c:2: read32() has other parameters"),
    ("read read8(address)", "driver.c:2: read8() is not a 32-bit access"),
    ("inert lock", "describes no accessor that the driver uses"),
])
def test_a_bad_description_gets_one_line(line, cause, tmp_path):
    code = "int f(struct device *dev) { return READ(REG_A) + read8(0); }"
    assert cause in refusal(tmp_path, code, f"version 1\n{line}\n")


def test_a_description_of_another_version_is_refused(tmp_path):
    assert "begin 'version 1'" in refusal(tmp_path, "", MACHINE.replace("version 1", "version 2"))


def test_files_as_people_save_them_and_name_them(tmp_path):
    folder = tmp_path / "my $driver's é"
    folder.mkdir()
    done = attempt(folder, "int f(struct device *dev)\r\n{\r\n\treturn READ(REG_A);\r\n}",
                   "\ufeff" + MACHINE.replace("\n", " # (note)\r\n"))
    assert done.returncode == 0, done.stderr
    assert "driver.c:4: f: synchronous read\n" in (folder / "out" / "report.txt").read_text()


def test_code_that_does_not_compile_shows_the_compiler_error(tmp_path):
    done = attempt(tmp_path, "int f(void) { return missing; }")
    assert done.returncode == 1 and "driver.c:2:" in done.stderr and "missing" in done.stderr


def test_the_sources_are_never_replaced(tmp_path):
    source = source_of(tmp_path, "int f(struct device *dev) { return READ(REG_A); }")
    text = source.read_text()
    done = run_pass(tmp_path, [source], "--output", source.parent)
    assert done.returncode == 1 and "would replace" in done.stderr
    assert source.read_text() == text


def test_wrong_usage():
    assert subprocess.run([PASS, "--database", "x"], capture_output=True).returncode == 2
    assert "--profile" in call(PASS, "--help")


def test_redirects_reach_calls_tables_and_inline_functions(tmp_path):
    (tmp_path / "kernel.h").write_text(
        "extern int level;\nstatic inline void lock_twice(void) { lock(); lock(); }\n"
        "static inline int peek(void) { return 0; }\n")
    done = attempt(
        tmp_path, '#include "../kernel.h"\nvoid (*const table[])(void) = {unlock};\n'
        "int f(struct device *dev) { lock_twice(); return READ(REG_A) + level + peek(); }",
        MACHINE + "".join(f"redirect {name} my_{name}\n"
                          for name in ("lock", "unlock", "level", "peek")))
    assert done.returncode == 0, done.stderr
    call("clang-19", "-c", tmp_path / "out" / "driver.c", "-o", tmp_path / "driver.o")
    needed = call("nm", "--undefined-only", "--just-symbols", tmp_path / "driver.o").split()
    assert {name for name in needed if not name.startswith("cody_")} == \
        {"my_lock", "my_unlock", "my_level", "my_peek"}


def test_a_profile_makes_the_hot_list(tmp_path):
    source = source_of(tmp_path, """
static void often(struct device *dev) { WRITE(REG_A, READ(REG_A) | 1); }
static void never(struct device *dev) { WRITE(REG_B, 1); }
static void between(struct device *dev) { often(dev); often(dev); }
DRIVER(entry)
{
    if (seed > 1000)
        never(dev);
    between(dev);
    WRITE(REG_C, 1);
    return 0;
}""")
    cold = Drivers(tmp_path, [source], hot="").run("rewritten")["entry"][0]
    assert cold.shape() == "R; W; R; W; W"
    (tmp_path / "trace").write_text("".join(f"{action.event} {action.file}:{action.line}\n"
                                            for action in cold.actions()))
    listed = run_pass(tmp_path, [source], "--profile", tmp_path / "trace").stdout
    assert listed.splitlines()[2:] == ["often # 4", "entry # 1"]
    drivers = Drivers(tmp_path, [source], hot=listed)
    hot = drivers.run("rewritten")["entry"][0]
    assert hot.shape() == "R W[S0 | 0x1] R W[S1 | 0x1] W" and hot.events == cold.events
    assert "never: synchronous write" in drivers.report


def test_a_stale_hot_list_only_warns(tmp_path):
    (tmp_path / "hot").write_text("gone\n")
    source = source_of(tmp_path, "int f(struct device *dev) { return READ(REG_A); }")
    done = run_pass(tmp_path, [source], "--hot", tmp_path / "hot", "--output", tmp_path / "out")
    assert done.returncode == 0 and "warning: the hot list names gone" in done.stderr
