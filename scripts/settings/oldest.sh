# The journeys and the tests of files, on the oldest Python with the lowest versions that pyproject.toml allows.

export EXPECT_PLATFORM=linux EXPECT_PYTHON=3.11 EXPECT_VERSIONS=lowest
export EXPECT_DRIVER='embedded PoCL' EXPECT_WINDOW_SYSTEM=X11 CLVIEW_DEVICE=embedded

install_conda "$prefix/conda" python=$EXPECT_PYTHON
uv pip compile --python "$prefix/conda/bin/python" --resolution lowest-direct --only-binary :all: \
    pyproject.toml >"$prefix/lowest.txt"
install_product "$prefix/conda" --constraint "$prefix/lowest.txt" dask hypothesis pytest scipy
start_xvfb
run_journeys "$prefix/conda" "$@"
"$prefix/conda/bin/pytest" --quiet tests/media "$@"
