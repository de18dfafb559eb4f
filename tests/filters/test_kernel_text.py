import pytest

from viewer.base.errors import KernelError, LimitError
from viewer.filters.source.preprocessor import preprocess
from viewer.runtime.kernel_text import read_kernel_text, with_own_places

CODE = "// 表\nint a; /* 画像\n*/ int b;\n"


def read(folder, main, **others):
    for name, text in others.items():
        (folder / f"{name}.h").write_text(text)
    (folder / "a.cl").write_bytes(main if isinstance(main, bytes) else main.encode())
    return read_kernel_text(folder / "a.cl")


def statements(text):
    return [" ".join(line.split()) for line in text.code.splitlines() if not line.startswith("#line")]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "shift_jis", "gbk"]
)
def test_any_encoding_and_line_ending(tmp_path, encoding, ending):
    assert statements(read(tmp_path, CODE.replace("\n", ending).encode(encoding))) == [
        "",
        "int a;",
        "int b;",
        "",
    ]


def test_what_is_pasted_from_a_page(tmp_path):
    assert statements(read(tmp_path, "int\xa0a\u200b;\x1a")) == ["int a;"]


def test_comments_end_where_the_compiler_ends_them(tmp_path):
    text = read(tmp_path, 'f("//", \'"\'); // g\\\nh\n#define A /* b \\\n */ 1')
    assert statements(text) == ['f("//", \'"\'); \\', "", "#define A \\", "1"]


def test_includes_are_written_out_under_their_own_line_numbers(tmp_path):
    main = '#include "b.h"\n # include <b.h>\n// #include "c.h"\n#include "gone.h"\nint a;'
    text = read(tmp_path, main, b='#pragma once\n#include "a.cl"\nint b;', c="int c;")
    assert [file.path.name for file in text.files] == ["a.cl", "b.h"]
    assert text.missing == (tmp_path / "gone.h",)
    assert (preprocess(text.code, frozenset()).code.count("int b;"), text.code.count("int c;")) == (1, 0)
    assert '#line 3 "b.h"\nint b;\n#endif\n#line 2 "a.cl"' in text.code


def test_limits(tmp_path, monkeypatch):
    doubling = {f"h{n}": f'#include "h{n + 1}.h"\n' * 2 for n in range(30)}
    with pytest.raises(KernelError, match="more includes than the limit"):
        read(tmp_path, '#include "h0.h"', **doubling)
    monkeypatch.setenv("CLVIEW_MAX_KERNEL_BYTES", "10")
    with pytest.raises(LimitError, match="CLVIEW_MAX_KERNEL_BYTES"):
        read(tmp_path, CODE)


@pytest.mark.parametrize("name", ["gone.cl", ".", "a\0.cl"])
def test_what_is_not_a_file(tmp_path, name):
    with pytest.raises(KernelError):
        read_kernel_text(tmp_path / name)


def test_a_log_that_ignores_line_directives_gets_the_users_own_places(tmp_path):
    (tmp_path / "part.h").write_text("// One.\nint int;")
    (tmp_path / "mine.cl").write_text('\n#include "part.h"\nlast')
    code = "#define BITS 8\n" + read_kernel_text(tmp_path / "mine.cl").code
    # As NVIDIA 580 words it.
    log = "<kernel>:6:5: error: a\n<kernel>:8:1: error: b\n<kernel>:1:9: note: c"
    assert with_own_places(log, code) == "part.h:2:5: error: a\nmine.cl:3:1: error: b\n<kernel>:1:9: note: c"
