"""Signatures are read as the device's own compiler reads them. Generated files are put to both."""

import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import viewer
from tests.support.display import environment
from tests.support.kernels import saved
from viewer.base.errors import KernelError
from viewer.filters import catalog
from viewer.filters.source import preprocessor
from viewer.runtime import transfer
from viewer.runtime.drivers.opencl import enqueue_copy

TYPES = [
    "char",
    "unsigned char",
    "short int",
    "ushort2",
    "unsigned",
    "long",
    "float",
    "float3",
    "int4",
    "uchar8",
]
CONDITIONS = [
    *("defined(cl_khr_fp64)", "defined cl_khr_fp16", "defined(cl_no_such_thing)", "defined(M_PI_F)"),
    *(
        "__OPENCL_VERSION__ >= 200",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2",
        "__ENDIAN_LITTLE__",
        "CHAR_BIT == 8",
    ),
    *("LEVEL > 1", "TWICE(LEVEL) % 4 == 2", "defined(FLAG)", "UNKNOWN", "(LEVEL ? 0 : 1) << 1", "-1 < 0u"),
]
HEAD = "#define TWICE(x) (2 * (x))\n#define JOINED(a, b) a##b\n#define LEVEL 0\n"


def generated(seed, index):
    """A kernel that reports the size of each of its arguments, and where the fields of its structure lie."""
    rng = random.Random(seed * 1000 + index)

    def condition():
        a, b = rng.sample(CONDITIONS, 2)
        return rng.choice([a, f"!({a})", f"({a}) && ({b})", f"({a}) || !({b})"])

    def chosen(name, depth=2):
        if not depth or rng.random() < 0.2:
            return rng.choice(["typedef {1} {0};\n", "#define {0} {1}\n"]).format(name, rng.choice(TYPES))
        middle = f"#elif {condition()}\n{chosen(name, depth - 1)}" * rng.randint(0, 1)
        return f"#if {condition()}\n{chosen(name, depth - 1)}{middle}#else\n{chosen(name, depth - 1)}#endif\n"

    changes = (
        rng.choice(["#define FLAG\n", "#undef FLAG\n"]) + f"#undef LEVEL\n#define LEVEL {rng.randint(0, 3)}\n"
    )
    packing = rng.choice(["", "", "__attribute__((packed))"])
    return f"""{changes}{chosen(f"A{index}")}{chosen(f"B{index}")}
        struct In{index} {{ B{index} b; short s[3]; }};
        typedef struct {packing} {{ char c; A{index} a; struct In{index} in; }} S{index};
        #define REST{index}(name) JOINED(A, {index}) name, \\
            const B{index} b, S{index} s
        __kernel void k{index}(global const uchar *src, __global uchar *const restrict dst, REST{index}(a)) {{
            S{index} t;
            global int *told = (global int *)dst;
            told[0] = sizeof a, told[1] = sizeof b, told[2] = sizeof s;
            told[3] = (char *)&t.a - &t.c, told[4] = (char *)&t.in.b - &t.c, told[5] = (char *)t.in.s - &t.c;
        }}\n"""


@pytest.mark.parametrize("seed", range(2))
def test_generated_files_are_read_as_the_compiler_reads_them(tmp_path, device, seed):
    count = 12
    path = saved(tmp_path, HEAD + "".join(generated(seed, index) for index in range(count)))
    for index in range(count):
        declaration = catalog.find_filter(str(path), {"kernel": f"k{index}"}, device)
        a, b, s = (binding.argument for binding in declaration.bindings[2:])
        block, told = transfer.upload_bytes(device, np.zeros(6, np.int32)), np.empty(6, np.int32)
        kernel = device.kernel_from(declaration.text.code, f"k{index}")
        device.launch(kernel, (1,), (1,), block, block, *(bytes(each.nbytes) for each in (a, b, s)))
        enqueue_copy(device.queue, told, block.memory)
        assert told.tolist() == [a.nbytes, b.nbytes, s.nbytes, *(field.offset for field in s.fields[1:])]


def test_the_devices_own_macros_choose_a_type(tmp_path, device):
    # No usual compiler is assumed to define FLT_RADIX, so only the device can tell.
    code = """#ifdef FLT_RADIX\ntypedef float real;\n#else\ntypedef int real;\n#endif
        #if 0\n#include "once.h"\n#endif\n#include "once.h"\n#include "once.h"
        kernel void f(global const uchar *a, global uchar *b, real gain) { b[ID] = a[ID] * gain + lift; }"""
    saved(tmp_path, "#pragma once\n#define ID get_global_id(0)\nconstant int lift = 1;", "once.h")
    result = viewer.render(np.uint8([[10, 20]]), filters=[f"{saved(tmp_path, code)}:gain=1.5"])
    assert result.tolist() == [[16, 31]]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "".join(f"#define M{n} M{n + 1} M{n + 1} M{n + 1} M{n + 1}\n" for n in range(30)) + "M0",
            "past the limit",
        ),
        ("#ifdef\n", "#ifdef is malformed"),
        (
            '#include "pixel.h"\nkernel void f(global SAMPLE *a, global SAMPLE *b) {}',
            "change with the picture",
        ),
    ],
    ids=["bomb", "malformed", "format"],
)
def test_what_cannot_be_read_is_refused(tmp_path, monkeypatch, code, message):
    monkeypatch.setattr(preprocessor, "_MOST_EXPANDED_TOKENS", 5000)
    with pytest.raises(KernelError, match=message):
        catalog.find_filter(str(saved(tmp_path, code)))


def test_built_in_filters_are_read_without_the_parser_and_as_it_would(tmp_path):
    for name, path in catalog.filter_files().items():
        quick = catalog.find_filter(name).bindings
        assert quick == catalog.find_filter(str(shutil.copy(path, tmp_path))).bindings, name
    program = "import sys, viewer; viewer.Edit(filters=['median', 'clahe']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], env=environment(), text=True).split()
    assert {"pcpp", "pycparser"}.isdisjoint(modules)
