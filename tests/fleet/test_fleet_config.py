"""The configuration file, the fleet commands' arguments, and the store's schema."""
import itertools
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import CODY, ROOT

SAMPLE = "[server]\nlisten = 0.0.0.0:9000\n\n[limits]\njobs = 20000\nper_device = 3\n"


def settings(cody, text, encoding="utf-8"):
    (cody.folder / "a.conf").write_bytes(text.encode(encoding))
    return cody("fleet", "config", "--config", "a.conf")


def test_the_commented_file_lists_every_setting_with_its_default(cody):
    text = (ROOT / "deploy" / "cloud.conf").read_text().partition("#[manufacturer")[0]
    defaults = cody("fleet", "config")
    listed = re.findall(r"^#(\w+) = ", text, re.M)
    assert listed == re.findall(r"^(?:# )?(\w+) = ", defaults, re.M)
    uncommented = re.sub(r"^#(?!keys|anchors|measurements)(?=\w+ = )", "", text, flags=re.M)
    (cody.home / "cloud.conf").write_text(uncommented)
    assert cody("fleet", "config") == defaults


def test_the_manual_has_each_limit_with_its_default(cody):
    defaults = dict(re.findall(r"^(\w+) = (\d+)$", cody("fleet", "config"), re.M))
    table = (ROOT / "docs/limits.md").read_text().partition("## A node")[2].partition("## ")[0]
    listed = {key: value.replace(",", "")
              for value, key in re.findall(r"\| ([\d,]+) \| `(\w+)` \|", table)}
    assert listed.items() <= defaults.items()
    section = cody("fleet", "config").partition("[limits]")[2].partition("[")[0]
    assert set(re.findall(r"^\w+", section, re.M)) - listed.keys() == {"runs"}  # given in words


@pytest.mark.parametrize("text, encoding", [
    (SAMPLE.replace("\n", "\r\n"), "utf-8-sig"),
    ("# " + "x" * 5000 + "jobs = 1\n[pools]\n" + SAMPLE, "utf-8"),
    (SAMPLE.replace("\n", "\r").rstrip(), "utf-8"),
    (SAMPLE.upper().replace("PER_", "Per-"), "utf-8"),
    ("# caf\xe9\n" + SAMPLE.replace("\n", "  # why\n\t"), "utf-8"),
    (SAMPLE.replace("0.0.0.0:9000", '"0.0.0.0:9000"').replace("20000", "20,000"), "utf-8"),
    (SAMPLE.replace(" ", "\xa0"), "utf-8"),
    (SAMPLE.replace(" = ", "=").replace("[limits]", "[ limits ]"), "utf-8"),
])
def test_a_file_as_people_save_it_reads_like_a_clean_one(cody, text, encoding):
    clean = settings(cody, SAMPLE)
    assert {"listen = 0.0.0.0:9000", "jobs = 20000", "per_device = 3"} < set(clean.split("\n"))
    assert settings(cody, text, encoding) == clean


@pytest.mark.parametrize("encoding, line", [("utf-16", 1), ("latin-1", 7)])
def test_another_encoding_is_refused(cody, encoding, line):
    (cody.folder / "a.conf").write_bytes(f"{SAMPLE}# caf\xe9\n".encode(encoding))
    assert f"a.conf: line {line} is not UTF-8" in cody.refusal("fleet", "config", "--config",
                                                               "a.conf")


@pytest.mark.parametrize("addition, line, words", [
    ("jbos = 1", 7, 'unknown setting "jbos"'),
    ("jobs = 1", 7, "set on line 5 already"),
    ("warm = 1", 7, "belongs under [pools]"),
    ("queue = 1.5", 7, "not a whole number from 0 to 4096"),
    ("queue = 1,5", 7, "not a whole number"),
    ("queue = 99999999999999999999999", 7, "not a whole number"),
    ("memory_mib = 4096", 7, "not a whole number from 256 to 3000"),
    ("queue =", 7, "has no value"),
    ("queue", 7, "expected [SECTION], KEY = VALUE"),
    ("[pool]\nwarm = 1", 8, "unknown section [pool]"),
    ("[pools] warm = 1", 7, "alone on its line"),
    ("[server]\nfamily = midgard", 8, "not valhall, bifrost, csf, v3d or any"),
    ("[server]\nmonitor = 9000", 8, "not HOST:PORT"),
    ("[store]\ndatabase = mysql://me:secret@db/cody", 8, "expected a path or postgresql://"),
    ("[manufacturer acme]\ntenant = a", 8, "needs a ca and a tenant"),
    ("[manufacturer acme]\nca = a.conf", 8, "must hold CA certificates"),
    ('[server]\nkeys = "my #1.pem"', 8, "the quote is not closed"),
], ids=itertools.count())
def test_a_fault_is_named_with_its_line_before_anything_starts(cody, addition, line, words):
    (cody.folder / "a.conf").write_text(SAMPLE + addition + "\n")
    message = cody.refusal("serve", "--config", "a.conf", "--listen", "127.0.0.1:0", timeout=60)
    assert f"a.conf:{line}: " in message and words in message and "secret" not in message
    assert not (cody.home / "node.pem").exists()


def test_the_file_its_manufacturers_and_a_nodes_names_have_limits(cody):
    def refusal(text):
        (cody.folder / "a.conf").write_text(text)
        return cody.refusal("fleet", "config", "--config", "a.conf")

    names = [f"--name=n{i}" for i in range(65)]
    assert "at most 64 names" in cody.refusal("fleet", "init", *names, status=2)
    cody("fleet", "init", *names[:64])
    (cody.folder / "ca.crt").write_text(cody("fleet", "root"))
    makers = [f"[manufacturer m{i}]\nca = ca.crt\ntenant = t\n" for i in range(33)]
    assert "[manufacturer m31]" in settings(cody, "".join(makers[:32]).ljust(1 << 20, "\n"))
    assert "more than 32 manufacturers" in refusal("".join(makers))
    assert "limit of 1048576 bytes" in refusal("\n" * ((1 << 20) + 1))


@pytest.mark.parametrize("arguments", [
    "fleet", "fleet frob", "fleet revoke", "fleet revoke --node a --tenant b", "fleet certify",
    "fleet status --tenant a", "fleet token --tenant a/b", "fleet token --hours",
    "fleet token --count 2 --device a", "fleet init --name a,URI:b", "serve now", "enroll --renew",
    "fleet backup", "fleet restore", "fleet restore a b", "fleet cancel", "fleet devices a",
    "serve --listen 80", "enroll --cloud a:1", "enroll --cloud a:1 --certificate c",
])
def test_wrong_usage_points_to_the_help(cody, arguments):
    assert f"cody {arguments.split()[0]} --help" in cody.refusal(*arguments.split(), status=2)


def test_many_first_uses_of_one_home_make_one_cloud(cody):
    runs = [subprocess.Popen([CODY, "fleet", "init"], env=cody.env, stdout=subprocess.PIPE)
            for _ in range(8)]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert [run.returncode for run in runs] == [0] * 8


def test_an_older_store_is_migrated_and_a_newer_one_refused(cody):
    cody("fleet", "init")
    cody("fleet", "revoke", "--tenant", "gone", "--force")
    with closing(sqlite3.connect(cody.home / "store.db")) as store:
        store.executescript("DROP TABLE recordings; DROP TABLE nodes; DROP TABLE cloud;"
                            "DELETE FROM migrations WHERE step > 4")
        assert "tenant gone" in cody("fleet", "status")
        store.executescript("INSERT INTO migrations SELECT max(step) + 1, 0 FROM migrations")
    assert "update cody" in cody.refusal("fleet", "status")


@pytest.mark.parametrize("name", ["store.db", "node.pem"])
def test_a_damaged_file_is_named_and_left_alone(cody, name):
    cody("fleet", "init")
    damaged = (cody.home / name).read_bytes()[::-1]
    (cody.home / name).write_bytes(damaged)
    assert name in cody.refusal("serve", "--listen", "127.0.0.1:0", timeout=60)
    assert (cody.home / name).read_bytes() == damaged
