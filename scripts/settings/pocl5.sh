# The journeys on PoCL 5, which Ubuntu 24.04 has, and its compiler on the kernels for both AVX2 and AVX-512.

export EXPECT_PLATFORM=linux EXPECT_PYTHON=3.12 EXPECT_VERSIONS=locked
export EXPECT_DRIVER='\(PoCL 5\.' EXPECT_WINDOW_SYSTEM=X11
export OCL_ICD_VENDORS=$prefix/conda/etc/OpenCL/vendors

install_conda "$prefix/conda" python=$EXPECT_PYTHON pocl-cpu=5.0
install_product "$prefix/conda" --constraint requirements-dev.lock hypothesis pytest scipy
start_xvfb
run_journeys "$prefix/conda" "$@"
"$prefix/conda/bin/pytest" --quiet -k "vector_width or width_of_vector" tests/{filters,pipeline,runtime} "$@"
