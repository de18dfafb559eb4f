# Sourced by run and test. Installs what is missing, says what it installs, and is quick when nothing is.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "clview: $*" >&2; }
has() { command -v "$1" >/dev/null; }
has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep -F "$1" >/dev/null; }

# The packages that provide a need, for apt, dnf and pacman.
packages_for() {
    case $1 in
    linker) echo "gcc libc6-dev|gcc glibc-devel|gcc" ;;
    opencl) echo "pocl-opencl-icd|pocl|pocl" ;;
    opengl) echo "libgl1 libegl1 libopengl0 libglx-mesa0 libegl-mesa0 libgl1-mesa-dri|mesa-libGL mesa-libEGL libglvnd-opengl mesa-dri-drivers|mesa libglvnd" ;;
    venv) echo "$(basename "$(readlink -f "$(command -v "$python")")")-venv|python3|python" ;;
    xvfb) echo "xvfb|xorg-x11-server-Xvfb|xorg-server-xvfb" ;;
    xdotool) echo "xdotool|xdotool|xdotool" ;;
    esac
}

install_needs() {
    [ $# -gt 0 ] || return 0
    local column=1 manager need packages=()
    for manager in apt-get dnf pacman none; do has $manager && break; column=$((column + 1)); done
    if [ $manager = none ]; then
        say "these are missing, and there is no apt, dnf or pacman to install them: $*"
        return 1
    fi
    for need in "$@"; do read -ra found < <(packages_for "$need" | cut -d'|' -f$column); packages+=("${found[@]}"); done
    install_packages $manager "${packages[@]}"
}

# install_packages MANAGER PACKAGE...
install_packages() {
    local manager=$1 as_root=()
    shift
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    say "installing with $manager: $*"
    case $manager in
    apt-get)
        "${as_root[@]}" apt-get update -qq &&
            "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
        ;;
    dnf) "${as_root[@]}" dnf install -q -y "$@" ;;
    pacman) "${as_root[@]}" pacman -S --needed --noconfirm "$@" ;;
    esac >&2
}

# Each argument names a need beyond those of `clview render`: opengl, xvfb, xdotool.
install_system() {
    [ "$(uname)" = Linux ] || return 0
    local need missing=()
    # PoCL links each kernel with GCC's and the C library's files.
    has ld && has gcc && [ "$(gcc -print-file-name=libc.so)" != libc.so ] || missing+=(linker)
    # PoCL's wheel is for x86-64 alone.
    [ "$(uname -m)" = x86_64 ] || compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || missing+=(opencl)
    for need in "$@"; do
        case $need in
        opengl) has_library libGL.so.1 && has_library libEGL.so.1 && { has_library libGLX_mesa || has_library libGLX_nvidia; } ;;
        xvfb) has Xvfb ;;
        xdotool) has xdotool ;;
        esac || missing+=("$need")
    done
    install_needs "${missing[@]}"
}

# make_venv FOLDER: a virtual environment with pip, unless the folder is one already.
make_venv() {
    if "$1/bin/python" -m pip --version >/dev/null 2>&1; then return 0; fi
    for python in ${PYTHON:-} python3 python3.15 python3.14 python3.13 python3.12 python3.11 none; do
        has $python && $python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    [ "$python" != none ] || { say "Python 3.11 or newer is needed; install it, or name it in PYTHON"; return 1; }
    "$python" -c 'import ensurepip' 2>/dev/null || install_needs venv
    "$python" -m venv "$1"
}

# The arguments go to pip. They are remembered, with the files that they depend on, so that it runs only after a change.
install_python() {
    local stamp=$venv/.installed-$1 wanted
    shift
    wanted=$({ echo "$root $*"; cat "$root/pyproject.toml" "$root/requirements-dev.lock"; } | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    make_venv "$venv"
    say "installing into $venv with pip: $*"
    (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@") >&2
    "$venv/bin/python" -m compileall -q "$root/viewer"  # pip leaves this undone in an editable install.
    echo "$wanted" >"$stamp"
}
