# The journeys and the tests of Windows' own ways, under Wine: Windows' Python and wheels, WGL, and Intel's CPU driver
# from the cpu extra. With paths as arguments, those tests run instead.

install_apt wine wine64
start_xvfb
unset XDG_SESSION_TYPE  # It would make PyOpenGL choose GLX, even on Windows.
install_conda "$prefix/python" --platform win-64 python=3.11

say "installing into $prefix/packages with uv: clview[cpu] for Windows"
build_wheel
uv pip install --python "$cache/uv/bin/python" --prefix "$prefix/packages" --python-platform x86_64-pc-windows-msvc \
    --python-version 3.11 --only-binary :all: --reinstall-package clview --constraint requirements-dev.lock \
    "$wheel[cpu]" hypothesis pytest scipy
echo "Z:$(echo "$prefix"/packages/lib/*/site-packages)" >"$prefix/python/Lib/site-packages/packages.pth"

# Wine's own C runtime lacks what NumPy needs, its debugger waits for ever, and it would offer to fetch Mono and Gecko.
export WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d;mscoree=;mshtml=;winemenubuilder.exe=d'
export WINEPREFIX=$prefix/windows WINEDEBUG=-all LC_ALL=C.UTF-8
if [ ! -f "$WINEPREFIX/.ready" ]; then
    wine winecfg -v win10 </dev/null >/dev/null 2>&1
    touch "$WINEPREFIX/.ready"
fi

export EXPECT_PLATFORM=win32 EXPECT_PYTHON=3.11 EXPECT_VERSIONS=locked EXPECT_DRIVER='driver 20[0-9]{2}\.'
export EXPECT_WINDOW_SYSTEM=Win32

# Python under Wine needs pipes for its standard streams.
wine_pytest() { : | wine "$prefix/python/python.exe" -m pytest --quiet "$@" 2>&1 | cat; }

if [ -e "${1:-}" ]; then
    wine_pytest "$@"
else
    wine_pytest tests/journeys "$@"
    # The fault handler would print the access violations that these tests cause on purpose.
    wine_pytest -p no:faulthandler tests/test_windows.py tests/runtime/test_intel_wheel.py tests/media/test_files.py "$@"
fi
