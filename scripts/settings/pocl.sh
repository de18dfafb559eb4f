# The journeys on conda-forge's current PoCL, which clview must prefer to its embedded driver.

export EXPECT_PLATFORM=linux EXPECT_PYTHON=3.13 EXPECT_VERSIONS=locked
export EXPECT_DRIVER='\(PoCL ([7-9]|[1-9][0-9])\.' EXPECT_WINDOW_SYSTEM=X11
export OCL_ICD_VENDORS=$prefix/conda/etc/OpenCL/vendors

install_conda "$prefix/conda" python=$EXPECT_PYTHON pocl-cpu
install_product "$prefix/conda" --constraint requirements-dev.lock pytest
start_xvfb
run_journeys "$prefix/conda" "$@"
