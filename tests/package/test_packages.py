"""The Debian packages, `cmake --install` and the library, away from the checkout."""
import contextlib
import os
import pwd
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import ROOT
from installed import User, build_with_cmake, needed, output_of, pack

CAP_KILL = 5


def depends(deb):
    return set(re.findall(r"(?:^|, )([^\s,]+)", output_of("dpkg-deb", "--field", deb, "Depends")))


def test_an_ordinary_user_records_and_replays_with_the_packages_alone(user, packages):
    assert "simulated" in user("cody", "verify", "m.cody")
    assert f"{packages.prefix}/bin/cody-cloud" in user("cody", "doctor", "--host")
    assert all(path.resolve(strict=True).is_relative_to(packages.prefix)
               for path in packages.prefix.rglob("*"))


@pytest.fixture
def service(user, packages):
    """Starts the node with the capabilities that its unit grants, and QEMU's user as given."""
    if os.getuid():
        pytest.skip("it needs root")
    unit = (packages.prefix / "lib/systemd/system/cody-cloud.service").read_text()
    assert "\nEnvironment=CODY_QEMU_USER=cody-qemu\n" in unit
    [granted] = re.findall("^AmbientCapabilities=(.*)", unit, re.M)
    nodes = []

    def start(qemu_user, capabilities=granted):
        names = ",".join(capabilities.lower().replace("cap_", "+").split())
        nodes.append(subprocess.Popen(
            [*user.before, f"--inh-caps={names}", f"--ambient-caps={names}", "--no-new-privs",
             f"--bounding-set=-all,{names}", "cody", "serve", "--listen", "127.0.0.1:0"],
            env={**user.env, "CODY_QEMU_USER": qemu_user}, cwd=user.home, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return nodes[-1]

    yield start
    for node in nodes:
        node.kill()
        node.communicate()


def status_of(task):
    return {name: value.split() for name, _, value in
            (line.partition(":") for line in (task / "status").read_text().splitlines())}


def test_the_service_runs_qemu_as_another_user_than_the_keys_owner(service, user):
    node = service("daemon")
    user("cody", "record", "m.onnx", "-o", "served.cody", "--fresh",
         "--cloud", node.stdout.readline().split()[-1])
    tasks = Path(f"/proc/{node.pid}/task")
    assert {int(status_of(task)["CapPrm"][0], 16) for task in tasks.iterdir()} == {1 << CAP_KILL}
    for _ in range(600):  # until the pool has a VM
        vms = [Path("/proc", pid) for pid in (tasks / f"{node.pid}/children").read_text().split()]
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if vms and (vm := status_of(vms[-1]))["Name"][0].startswith("qemu"):
                break
        time.sleep(0.1)
    assert vm["Uid"] == [str(pwd.getpwnam("daemon").pw_uid)] * 4 and not int(vm["CapPrm"][0], 16)
    node.terminate()
    assert node.wait(60) == 0 and not vms[-1].exists()


@pytest.mark.parametrize("name, capabilities, words", [
    ("no-such-user", "CAP_SETUID CAP_KILL", "useradd --system no-such-user"),
    ("nobody", "CAP_SETUID CAP_KILL", "can read the node's keys"),
    ("root", "CAP_SETUID CAP_KILL", "can read the node's keys"),
    ("daemon", "CAP_KILL", "takes CAP_SETUID and CAP_KILL"),
    ("daemon", "CAP_SETUID", "takes CAP_SETUID and CAP_KILL"),
])
def test_the_service_does_not_start_without_that_user(service, name, capabilities, words):
    node = service(name, capabilities)
    assert node.wait(60) == 1 and words in node.stderr.read()


def test_apt_can_install_them(packages):
    assert sorted(packages.debs) == ["cody", "cody-broker", "cody-cloud", "cody-opencl-icd",
                                     "cody-runner", "libcody-dev", "libcody0", "python3-cody"]
    output_of("apt-get", "install", "--simulate", "--allow-downgrades", *packages.debs.values())
    assert {"cody", "qemu-system-arm", "libsqlite3-0"} <= depends(packages.debs["cody-cloud"])


def test_the_client_needs_neither_qemu_nor_llvm(packages):
    direct = depends(packages.debs["cody"])
    closure = output_of("apt-cache", "depends", "--recurse", "--important", *direct)
    assert any(name.startswith("libssl") for name in direct)
    assert not re.search("qemu|llvm|clang|mesa", closure)


def test_the_client_alone_says_what_recording_lacks(packages, user, tmp_path):
    output_of("dpkg-deb", "--extract", packages.debs["cody"], tmp_path)
    done = subprocess.run([tmp_path / "usr/bin/cody", "record", user.home / "m.plan", "-o", "x"],
                          cwd=tmp_path, env={"HOME": tmp_path}, capture_output=True, text=True)
    assert done.returncode == 1 and "cody-cloud is missing: install its package" in done.stderr


def test_exec_finds_the_opencl_driver_which_is_not_registered(packages, user):
    assert "Mali-G57" in user("cody", "exec", "--gpu", "sim:g57-mt8192", "--", "clinfo", "--list")
    assert "/etc/" not in output_of("dpkg-deb", "--contents", packages.debs["cody-opencl-icd"])


def test_the_services_start_programs_that_are_there(packages):
    units = "".join(path.read_text() for path in packages.prefix.glob("lib/systemd/system/*"))
    programs = re.findall(r"^ExecStart=/usr/(\S+)", units, re.M)
    assert len(programs) == 3 and all((packages.prefix / name).exists() for name in programs)


@pytest.mark.long
def test_a_clone_installs_and_is_then_not_needed(git_url, open_folder, tmp_path):
    folder, clone = open_folder(), tmp_path / "a clone"
    output_of("git", "clone", git_url, clone)
    # The checkout's build has left the rewritten driver in the cache.
    build_with_cmake(clone, clone / "build", "-DCODY_TESTS=OFF", "-DCODY_INSTRUMENT=OFF")
    output_of("cmake", "--install", clone / "build", "--prefix", folder / "opt")
    shutil.rmtree(clone)
    User(folder, folder / "opt").record_and_replay()


@pytest.mark.long
def test_the_arm64_packages_name_each_library_that_their_programs_load(tmp_path):
    build = Path(output_of(ROOT / "scripts/arm64-build.sh").strip())
    debs = pack(build, tmp_path)
    assert sorted(debs) == ["cody", "cody-opencl-icd", "cody-runner", "libcody-dev", "libcody0",
                            "python3-cody"]
    assert all(deb.name.endswith("_arm64.deb") for deb in debs.values())
    for program, package in (("bin/cody", "cody"), ("bin/gpushimd", "cody"),
                             ("bin/cody-runner", "cody-runner"), ("lib/libcody.so.0", "libcody0")):
        path = tmp_path / "root/usr" / program
        listed = depends(debs[package]) | (depends(debs["cody"]) if "runner" in package else set())
        assert not any("jpeg" in name for name in listed), "Ubuntu's has another name and ABI"
        assert "AArch64" in output_of("readelf", "--file-header", path)
        for library in needed(path):
            if not library.startswith("ld-linux"):
                owner = output_of("dpkg", "--search", f"*-linux-gnu/{library}").split(":")[0]
                assert owner.removesuffix("t64") in listed
