# Everything, on the newest Python with the newest release of each library and tool, and the embedded driver.

export EXPECT_PLATFORM=linux EXPECT_PYTHON=3.15 EXPECT_VERSIONS=newest
export EXPECT_DRIVER='embedded PoCL' EXPECT_WINDOW_SYSTEM=X11 CLVIEW_DEVICE=embedded

install_system opengl xvfb xdotool
install_conda "$prefix/conda" python=$EXPECT_PYTHON
install_product "$prefix/conda" --upgrade --requirement pyproject.toml --extra dev
run_suite "$prefix/conda" "$@"
start_xvfb
run_journeys "$prefix/conda" "$@"
