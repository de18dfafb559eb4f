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
    one_at_a_time install_system opengl xvfb
    exec {xvfb_output}< <(exec Xvfb -displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset 2>/dev/null)
    trap "kill $!" EXIT
    read -r number <&"$xvfb_output" || { say "Xvfb did not start"; return 1; }
    export DISPLAY=:$number XDG_SESSION_TYPE=x11
    unset WAYLAND_DISPLAY
}

# run_settings NAME[,NAME]|all [PYTEST ARGUMENT...]. A setting that fails does not stop the others.
# The suite of `newest` fills every core. Each of the others fills one, so they run two at a time, Wine's first.
run_settings() {
    local known names name
    known=$(basename -s .sh scripts/settings/*.sh | sort -r | xargs)
    if [ "$1" = all ]; then read -ra names <<<"$known"; else IFS=, read -ra names <<<"$1"; fi
    shift
    for name in "${names[@]:-}"; do
        [ -f "scripts/settings/$name.sh" ] || { say "there is no setting '$name'; --on takes all, or any of: $known"; return 2; }
    done
    mkdir -p "$cache"
    : >"$cache/results"
    for name in "${names[@]}"; do
        if [ "$name" = newest ] || [ ${#names[@]} = 1 ]; then run_setting "$name" "$@"; fi
    done
    for name in "${names[@]}"; do
        if [ "$name" = newest ] || [ ${#names[@]} = 1 ]; then continue; fi
        while [ "$(jobs -pr | wc -l)" -ge 2 ]; do sleep 1; done
        { run_setting "$name" "$@" >"$cache/$name.log" 2>&1; one_at_a_time cat "$cache/$name.log"; } &
    done
    wait
    cat "$cache/results" >&2
    [ "$(grep -c ' passed in ' "$cache/results")" = ${#names[@]} ]
}

# run_setting NAME [PYTEST ARGUMENT...]: adds a line to $cache/results.
run_setting() {
    local name=$1 started_s=$SECONDS prefix=$cache/$1 status
    shift
    say "testing on $name"
    mkdir -p "$prefix"
    # Bash ignores -e in a subshell whose status is tested, so the status is read afterwards.
    set +e
    (set -e; source "scripts/settings/$name.sh")
    status=$?
    set -e
    if [ $status = 0 ]; then status=passed; else status=FAILED; fi
    say "$name $status in $((SECONDS - started_s)) s" 2>>"$cache/results"
}

# one_at_a_time COMMAND...: for what two settings cannot do at once, such as using apt.
one_at_a_time() {
    mkdir -p "$cache"
    (if has flock; then flock 9; fi; "$@") 9>"$cache/lock"
}

# install_apt PACKAGE...: those of Debian's or Ubuntu's packages that are missing.
install_apt() {
    local package missing=()
    has apt-get || { say "this setting needs Debian or Ubuntu, for these packages: $*"; return 1; }
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || one_at_a_time install_packages apt-get "${missing[@]}"
}

# install_conda FOLDER [OPTION...] PACKAGE...: an environment from conda-forge, made again when the arguments change.
install_conda() {
    local folder=$1
    shift
    [ "$(cat "$folder/.installed" 2>/dev/null)" != "$*" ] || return 0
    has micromamba || { say "this setting needs micromamba on PATH, to install from conda-forge: $*"; return 1; }
    say "installing into $folder with micromamba: $*"
    rm -rf "$folder"
    one_at_a_time micromamba create --quiet --yes --root-prefix "$cache/micromamba" --prefix "$folder" \
        --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$folder/.installed"
}

# uv ARGUMENT...: runs uv, which unlike pip can choose the lowest versions. The first call installs it.
uv() {
    one_at_a_time install_uv
    "$cache/uv/bin/uv" --quiet --system-certs "$@"
}

install_uv() {
    [ ! -x "$cache/uv/bin/uv" ] || return 0
    make_venv "$cache/uv"
    say "installing into $cache/uv with pip: uv"
    "$cache/uv/bin/python" -m pip install --quiet --disable-pip-version-check uv >&2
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
