"""The compile-only request, from cody_record() to the guest's compiler and back."""
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from bench.node import wait_for
from harness import BUILD, ROOT
from plan_bytes import CL1_1, FAST_MATH, NO_WARNINGS, WARNINGS_ARE_ERRORS, compile_only
from varint import read_varint

sys.path.append(str(ROOT / "tests" / "fleet"))
from fleet_rig import Cloud  # noqa: E402

pytestmark = pytest.mark.long
GLOBAL, CONSTANT, LOCAL, VALUE, OPAQUE = range(1, 6)
CONST, RESTRICT, VOLATILE = 1, 2, 4
SMALL = "kernel void k(global float *y) { y[0] = 1; }"


def decode(data):
    stream = io.BytesIO(data)

    def numbers(count):
        return [read_varint(stream) for _ in range(count)]

    def text():
        return b"".join(iter(lambda: stream.read(1) or b"\0", b"\0")).decode()

    def kernel():
        name, attributes, required = text(), text(), numbers(3)
        largest, multiple, local, _, count = numbers(5)
        return name, SimpleNamespace(
            attributes=attributes, required=required, largest=largest, multiple=multiple,
            local=local, parameters=[(*numbers(3), text(), text()) for _ in range(count)])

    answer = SimpleNamespace(built=read_varint(stream), log=text())
    answer.kernels = dict(kernel() for _ in range(read_varint(stream)))
    assert not stream.read()
    return answer


def request(device, source, options=0):
    (device.folder / "source.plan").write_bytes(compile_only(source, options))
    return subprocess.run([BUILD / "bin" / "test-request", "source.plan", "answer", device.cloud],
                          cwd=device.folder, env=device.env, capture_output=True, text=True,
                          timeout=900)


def build(device, source, options=0):
    done = request(device, source, options)
    assert done.returncode == 0, done.stderr
    return decode((device.folder / "answer").read_bytes())


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    subprocess.run([BUILD / "make-opencl-image"], check=True)
    with Cloud(tmp_path_factory.mktemp("compile")) as cloud:
        yield cloud


@pytest.fixture(scope="module")
def device(cloud):
    return cloud.device("good", "one")


def test_a_request_leaves_the_gpu_and_the_store_alone_and_is_counted(cloud):
    done = request(cloud.device("new", "one"), SMALL)
    assert done.returncode == 0, done.stderr
    *steps, usage = done.stdout.splitlines()
    assert not any(json.loads(usage)[key] for key in ("actions", "locked_seconds", "gpu_bytes"))
    assert not any("GPU" in step for step in steps)
    wait_for(lambda: [event for event in cloud.events("compiled") if event["tenant"] == "new"])
    assert cloud.metric('tenant_requests_total{tenant="new",result="compiled"}') == 1
    assert cloud.metric('tenant_run_seconds_total{tenant="new"}') > 0
    cloud.device("new", "two")  # the database's tasks run in order
    assert [(row["histories"], row["recordings"]) for row in cloud.status()["tenants"]
            if row["tenant"] == "new"] == [(0, 0)]


def test_kernels_and_their_parameters_are_described(device):
    answer = build(device, """
        typedef struct { char tag; float4 at; } point;
        typedef struct { int many[1025]; } large;
        typedef image2d_t picture;
        kernel __attribute__((reqd_work_group_size(8, 4, 1)))
        void first(global const float *restrict x, global volatile int *y, constant uchar *table,
                   local float *shared, float3 three, point p, short unused) {
            local int own[25];
            own[get_local_id(0)] = x[0] + table[0] + three.z + p.at.w;
            shared[get_local_id(1)] = y[1];
            barrier(CLK_LOCAL_MEM_FENCE);
            y[0] = own[y[2]] + shared[1];
        }
        kernel void second(picture image, sampler_t sampler, large value) {}""")
    assert (answer.built, answer.log, set(answer.kernels)) == (1, "", {"first", "second"})
    first, second = answer.kernels["first"], answer.kernels["second"]
    assert first.parameters == [
        (GLOBAL, CONST | RESTRICT, 0, "x", "float*"), (GLOBAL, VOLATILE, 0, "y", "int*"),
        (CONSTANT, CONST, 0, "table", "uchar*"), (LOCAL, 0, 0, "shared", "float*"),
        (VALUE, 0, 16, "three", "float3"), (VALUE, 0, 32, "p", "point"),
        (VALUE, 0, 2, "unused", "short")]
    assert (first.required, first.local, second.required) == ([8, 4, 1], 100, [0, 0, 0])
    assert "reqd_work_group_size(8,4,1)" in first.attributes
    assert second.largest == 256 and first.multiple == 16
    assert [parameter[:3:2] for parameter in second.parameters] == [(OPAQUE, 0)] * 3


def test_a_source_that_does_not_compile_is_an_answer_with_a_log(device):
    answer = build(device, "\nkernel void k(global float *y) { y[0] = z; }")
    assert not answer.built and not answer.kernels
    assert ":2:41: error: use of undeclared identifier 'z'" in answer.log


def test_a_long_log_is_cut_between_characters(device):
    answer = build(device, f"#error {'€' * 30000}\n")
    assert 65534 <= len(answer.log.encode()) <= 65536


def test_options_reach_the_compiler(device):
    source = """
        #if __OPENCL_C_VERSION__ == 110 && defined(__FAST_RELAXED_MATH__)
        #warning both
        #endif"""
    assert build(device, source, FAST_MATH | WARNINGS_ARE_ERRORS).built
    assert build(device, source, CL1_1 | FAST_MATH | WARNINGS_ARE_ERRORS | NO_WARNINGS).built
    answer = build(device, source, CL1_1 | FAST_MATH | WARNINGS_ARE_ERRORS)
    assert not answer.built and "error: both" in answer.log


def test_the_macros_are_those_of_opencl_1_2_with_halves(device):
    absent = ("__IMAGE_SUPPORT__", "cl_khr_3d_image_writes", "cl_khr_depth_images", "cl_khr_fp64",
              "cl_khr_int64_base_atomics", "__opencl_c_images")
    checks = "".join(f"#ifdef {name}\n#error {name}\n#endif\n" for name in absent)
    answer = build(device, checks + """
        #if __OPENCL_VERSION__ != 120 || __OPENCL_C_VERSION__ != 120 || !defined(cl_khr_fp16)
        #error version
        #endif""", WARNINGS_ARE_ERRORS)
    assert (answer.built, answer.log) == (1, "")


def test_a_description_past_the_limit_is_refused(device):
    parameters = ", ".join(f"int {'p' * 14000}{number}" for number in range(60))
    done = request(device, f"kernel void k({parameters}) {{}}")
    assert done.returncode == 1 and "exceeds the limit of 768 KiB" in done.stderr


def test_a_revoked_device_is_refused(cloud):
    device = cloud.device("gone", "one")
    cloud.fleet("revoke", "--tenant", "gone", "--force")
    assert "revoked" in request(device, SMALL).stderr


@pytest.mark.usefixtures("cloud")
def test_a_request_counts_against_the_rate_limit(tmp_path):
    with Cloud(tmp_path, "[limits]\nper_minute = 1\n") as strict:
        build(strict.device("good", "first"), SMALL)  # so that the next takes well under a minute
        device = strict.device("good", "eager")
        assert build(device, SMALL).built
        assert "limit of 1 requests a minute" in device.is_refused("--timeout", 1)
