set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER $ENV{DEV_CROSS}/bin/aarch64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
# This toolkit has x86-64 libraries only, so nothing is linked against it.
set(CMAKE_CUDA_FLAGS_INIT "-target-dir x86_64-linux -cudart none -cudadevrt none -Xlinker --unresolved-symbols=ignore-all")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
