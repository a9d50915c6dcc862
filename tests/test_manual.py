"""Holds the manual to the tree: its links, the names that it quotes, and the tutorial's steps."""
import os
import re
import signal
import subprocess
import sys

import pytest

from harness import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = sorted(path.name for path in ROOT.iterdir() if path.is_dir()
                 and not path.name.startswith((".", "build")))
PRODUCT = "base", "broker", "cli", "client", "cloud", "lib", "opencl", "proto", "workload"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# Below an installation's prefix, where `lib/` is not the tree's.
INSTALLED = "lib/pkgconfig", "lib/python3/dist-packages"


def read(*folders, suffixes=(".c", ".h")):
    return "\n".join(path.read_text() for folder in folders for path in (ROOT / folder).rglob("*")
                     if path.suffix in suffixes and path != ROOT / "tests/test_manual.py")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for link in re.findall(r"\]\(([^):]+)\)", prose):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def found(pattern):
    return {(page.name, match) for page in PAGES for match in re.findall(pattern, page.read_text())}


def test_every_link_leads_to_its_file_and_heading():
    assert [(page.name, target.name, anchor) for page in [*PAGES, ROOT / "CHANGELOG.md"]
            for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()


def test_every_page_that_the_code_names_exists():
    named = set(re.findall(r"docs/(\w+\.md)", read(*FOLDERS, suffixes=(".c", ".h", ".py", ".sh"))))
    assert named and named - {page.name for page in PAGES} == set()


def test_every_path_is_in_the_tree():
    paths = found(rf"(?<![\w/.$-])(?:{'|'.join(FOLDERS)})/[\w./-]*\w")
    assert paths and {(page, path) for page, path in paths
                      if not (ROOT / path).exists() and path not in INSTALLED} == set()


def test_every_flag_and_identifier_is_in_the_code():
    code = read(*FOLDERS, suffixes=(".c", ".h", ".cpp", ".py", ".sh", ".txt", ".cmake"))
    words = set(re.findall(r"[\w-]+", code + (ROOT / "setup.py").read_text()))
    words |= {part for word in words for part in (word.lstrip("-"), *word.split("-"))}
    # A table of X macros, or of metrics, leaves out its names' prefix.
    names = found(r"`--([a-z][a-z-]*)") | found(r"\b(?:cody|CODY)_\w*[^\W_]\b")
    assert names and {(page, name) for page, name in names
                      if not {name, re.sub("(?i)^cody_", "", name)} & words} == set()


def test_the_c_reference_has_every_name_of_the_header():
    header = subprocess.check_output(["cc", "-E", "-P", ROOT / "include/cody.h"], text=True)
    names = set(re.findall(r"\bcody_\w+(?=\()|\bCODY_\w+", header))
    assert names and names - set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text())) == set()


def test_the_c_references_code_compiles():
    code = "".join(text for _, text in BLOCK.findall((ROOT / "docs/api.md").read_text()))
    subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include",
                    "-xc", "-"], check=True, text=True,
                   input=f"#include <cody.h>\n#include <stdio.h>\nint main(void) {{\n{code}}}\n")


def test_the_code_has_every_message_that_troubleshooting_quotes():
    texts = re.sub(r'"[\s\\]*"', "", re.sub(r"/\*.*?\*/", "", read(*PRODUCT), flags=re.S))
    quoted = re.findall(r"^\| `([^`]+)` \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    assert quoted and [message for message in quoted if not re.search(
        r"%[\w.]+".join(map(re.escape, message.split("..."))), texts)] == []


@pytest.mark.long
def test_the_tutorial_and_the_readme_run_as_written(tmp_path):
    tutorial = BLOCK.findall((ROOT / "docs/tutorial.md").read_text())
    readme = BLOCK.findall(PAGES[0].read_text())
    for name, blocks in ("classify.py", tutorial), ("readme.py", readme):
        [text] = [text for language, text in blocks if language == "python"]
        (tmp_path / name).write_text(text)
    steps = "".join(text for language, text in tutorial if language == "sh")
    subprocess.check_call([sys.executable, ROOT / "examples/train_fashion.py", tmp_path])
    with open(tmp_path / "printed", "w") as printed:
        shell = subprocess.Popen(
            ["bash", "-ec", f"{steps}CODY_HOME=$PWD/home {sys.executable} readme.py"], cwd=tmp_path,
            env={**os.environ, "CODY": str(ROOT), "CODY_BUILD": str(BUILD)}, stdout=printed,
            start_new_session=True)
    try:
        assert shell.wait(900) == 0
    finally:
        if shell.returncode != 0:
            os.killpg(shell.pid, signal.SIGTERM)
    assert re.search(r"\ABag \(.*^probabilities.npy$.*^bag.png is Bag$.*^8$"
                     r".*^Coat \(.*^8\n4\n\d\n\Z",
                     (tmp_path / "printed").read_text(), re.M | re.S)
