# The journeys, and the window under real keys and mouse, on Wayland: Weston at scale 2, inside Xvfb.

export EXPECT_PLATFORM=linux EXPECT_PYTHON=3.12 EXPECT_VERSIONS=locked
export EXPECT_DRIVER='embedded PoCL' EXPECT_WINDOW_SYSTEM=Wayland CLVIEW_DEVICE=embedded

one_at_a_time install_system opengl xvfb xdotool
install_apt weston libwayland-egl1 libwayland-cursor0
install_conda "$prefix/conda" python=$EXPECT_PYTHON
install_product "$prefix/conda" --constraint requirements-dev.lock pytest hypothesis

python=$prefix/conda/bin/python
"$python" -m tests.support.weston "$python" -m pytest --quiet tests/journeys "$@"
"$python" -m pytest --quiet tests/wayland "$@"
