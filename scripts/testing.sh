# Sourced by test, after setup.sh: runs the suite or the settings, and has the functions that settings share.
#
# A setting is a file, scripts/settings/NAME.sh, that installs what it needs and runs its tests. It is sourced in a
# subshell at the checkout's root, and its first failing command fails it. "$@" holds the arguments for pytest, and
# $prefix is a folder of its own, which is kept between runs.

cache=${CLVIEW_TEST_CACHE:-$root/.settings}

# run_suite ENVIRONMENT [PYTEST ARGUMENT...]
run_suite() {
    "$1/bin/ruff" check .
    "$1/bin/ruff" format --check .
    "$1/bin/mypy"
    "$1/bin/pytest" --quiet --numprocesses auto --maxprocesses 8 --dist loadfile "${@:2}"
}

# run_journeys ENVIRONMENT [PYTEST ARGUMENT...]. tests/journeys/test_setting.py lists the EXPECT_ variables.
run_journeys() { "$1/bin/python" -m pytest --quiet tests/journeys "${@:2}"; }

# start_xvfb: gives the rest of the setting an X display of its own, in place of the desktop's.
start_xvfb() {
    local number
    install_system opengl xvfb
    exec {xvfb_output}< <(exec Xvfb -displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset 2>/dev/null)
    trap "kill $!" EXIT
    read -r number <&"$xvfb_output" || { say "Xvfb did not start"; return 1; }
    export DISPLAY=:$number XDG_SESSION_TYPE=x11
    unset WAYLAND_DISPLAY
}

# run_settings NAME[,NAME]|all [PYTEST ARGUMENT...]. A setting that fails does not stop the next.
run_settings() {
    local known names name started_s status results=() has_failed=0
    known=$(basename -s .sh scripts/settings/*.sh | xargs)
    if [ "$1" = all ]; then read -ra names <<<"$known"; else IFS=, read -ra names <<<"$1"; fi
    shift
    for name in "${names[@]:-}"; do
        [ -f "scripts/settings/$name.sh" ] || { say "there is no setting '$name'; --on takes all, or any of: $known"; return 2; }
    done
    for name in "${names[@]}"; do
        say "testing on $name"
        started_s=$SECONDS prefix=$cache/$name
        mkdir -p "$prefix"
        # Bash ignores -e in a subshell whose status is tested, so the status is read afterwards.
        set +e
        (set -e; source "scripts/settings/$name.sh")
        status=$?
        set -e
        if [ $status = 0 ]; then status=passed; else status=FAILED has_failed=1; fi
        results+=("$name $status in $((SECONDS - started_s)) s")
    done
    printf 'clview: %s\n' "${results[@]}" >&2
    return $has_failed
}

# install_apt PACKAGE...: those of Debian's or Ubuntu's packages that are missing.
install_apt() {
    local package missing=()
    has apt-get || { say "this setting needs Debian or Ubuntu, for these packages: $*"; return 1; }
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || install_packages apt-get "${missing[@]}"
}

# install_conda FOLDER [OPTION...] PACKAGE...: an environment from conda-forge, made again when the arguments change.
install_conda() {
    local folder=$1
    shift
    [ "$(cat "$folder/.installed" 2>/dev/null)" != "$*" ] || return 0
    has micromamba || { say "this setting needs micromamba on PATH, to install from conda-forge: $*"; return 1; }
    say "installing into $folder with micromamba: $*"
    rm -rf "$folder"
    micromamba create --quiet --yes --root-prefix "$cache/micromamba" --prefix "$folder" \
        --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$folder/.installed"
}

# uv ARGUMENT...: runs uv, which unlike pip can choose the lowest versions. The first call installs it.
uv() {
    if [ ! -x "$cache/uv/bin/uv" ]; then
        make_venv "$cache/uv"
        say "installing into $cache/uv with pip: uv"
        "$cache/uv/bin/python" -m pip install --quiet --disable-pip-version-check uv >&2
    fi
    "$cache/uv/bin/uv" --quiet --system-certs "$@"
}

# build_wheel: builds the checkout's wheel, and sets $wheel to its path.
build_wheel() {
    rm -rf "$prefix/dist"
    uv build --wheel --python "$cache/uv/bin/python" --out-dir "$prefix/dist" "$root"
    wheel=$(echo "$prefix"/dist/*.whl)
}

# install_product ENVIRONMENT [UV ARGUMENT...]: installs a copy of clview as a user gets it, from wheels alone.
# An environment that does not exist is made from the system's Python.
install_product() {
    local environment=$1
    shift
    say "installing into $environment with uv: clview $*"
    build_wheel
    [ -x "$environment/bin/python" ] || uv venv --python "$cache/uv/bin/python" "$environment"
    uv pip install --python "$environment/bin/python" --only-binary :all: --reinstall-package clview "$wheel" "$@"
}
