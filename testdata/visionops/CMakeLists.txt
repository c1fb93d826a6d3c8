cmake_minimum_required(VERSION 3.10...3.31)
project(visionops LANGUAGES CXX CUDA)

# Like many real projects, this one names its author's GPU and no other.
set(CMAKE_CUDA_ARCHITECTURES 86-real)
if(CMAKE_VERSION VERSION_LESS 3.18)
  string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_86,code=sm_86")
endif()

option(VISIONOPS_LTO "Optimise device code at link time" OFF)
if(VISIONOPS_LTO)
  set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

add_library(visionops SHARED csrc/nms.cu csrc/sigmoid_focal_loss.cu csrc/deform_conv.cu)
target_include_directories(visionops PUBLIC csrc ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})

add_executable(visionops_check check/check.cpp)
target_link_libraries(visionops_check visionops)
find_library(VISIONOPS_CUDART cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
target_link_libraries(visionops_check ${VISIONOPS_CUDART} ${CMAKE_DL_LIBS} pthread rt)
