# Written by archc: makes CMake compile CUDA through its shim. Needs CMake 3.10.
# -DARCHC_CHAINLOAD_TOOLCHAIN_FILE=FILE loads a toolchain file of your own first.
set(_archc_home @HOME@)
set(_archc_chain @CHAIN@)
set(_archc_program "${_archc_home}/archc/archc")
# From these, `archc run` writes this file again if it has been deleted.
set(ARCHC_LOADED "${CMAKE_CURRENT_LIST_FILE}" CACHE INTERNAL "")
set(ARCHC_LOADED_CHAIN "${_archc_chain}" CACHE INTERNAL "")

if(ARCHC_CHAINLOAD_TOOLCHAIN_FILE)
  get_filename_component(_archc_chain "${ARCHC_CHAINLOAD_TOOLCHAIN_FILE}" ABSOLUTE BASE_DIR "${CMAKE_BINARY_DIR}")
  if(NOT EXISTS "${_archc_chain}")
    get_filename_component(_archc_chain "${ARCHC_CHAINLOAD_TOOLCHAIN_FILE}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  endif()
  set(ARCHC_CHAINLOAD_TOOLCHAIN_FILE "${_archc_chain}" CACHE FILEPATH "The toolchain file that archc's loads" FORCE)
endif()
if(_archc_chain)
  include("${_archc_chain}")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARCHC_CHAINLOAD_TOOLCHAIN_FILE ARCHC_HOME)

# archc is asked once for each toolchain file that a folder is given. It wraps the nvcc that the user's own
# settings name, if they do, and hands new targets to a folder whose compiler CMake has already fixed.
get_property(_archc_trying GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT _archc_trying AND NOT "${ARCHC_TOOLCHAIN}" STREQUAL "${CMAKE_TOOLCHAIN_FILE}|${_archc_home}")
  execute_process(
    COMMAND "${_archc_program}" cmake-folder "--folder=${CMAKE_BINARY_DIR}"
      "--toolchain=${CMAKE_TOOLCHAIN_FILE}" "--compiler=${CMAKE_CUDA_COMPILER}"
    RESULT_VARIABLE _archc_status OUTPUT_VARIABLE _archc_answer OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT _archc_status EQUAL 0)
    message(FATAL_ERROR "archc cannot set up this build folder (${_archc_status})")
  endif()
  set(ARCHC_HOME "${_archc_answer}" CACHE INTERNAL "")
  set(ARCHC_TOOLCHAIN "${CMAKE_TOOLCHAIN_FILE}|${_archc_home}" CACHE INTERNAL "")
endif()
if(ARCHC_HOME)
  set(_archc_home "${ARCHC_HOME}")
endif()

# An edit of the policy file configures the folder again, and archc then marks only the sources that it changes.
get_property(_archc_watching GLOBAL PROPERTY ARCHC_WATCHING)
if(NOT _archc_trying AND NOT _archc_watching)
  set_property(GLOBAL PROPERTY ARCHC_WATCHING TRUE)
  execute_process(
    COMMAND "${_archc_program}" cmake-folder --watch "--folder=${CMAKE_BINARY_DIR}" "--compiler=${_archc_home}/bin/nvcc"
    WORKING_DIRECTORY "${CMAKE_BINARY_DIR}"
    RESULT_VARIABLE _archc_status OUTPUT_VARIABLE _archc_policy OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT _archc_status EQUAL 0)
    message(FATAL_ERROR "archc cannot read this build folder's policy (${_archc_status})")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${_archc_policy})
endif()

set(CMAKE_CUDA_COMPILER "${_archc_home}/bin/nvcc")
set(CMAKE_CUDA_COMPILER "${_archc_home}/bin/nvcc" CACHE FILEPATH "archc's shim" FORCE)
# For projects that use FindCUDA.
set(CUDA_TOOLKIT_ROOT_DIR "${_archc_home}" CACHE PATH "archc's mirror of the toolkit")
set(CUDA_TOOLKIT_ROOT_DIR_INTERNAL "${CUDA_TOOLKIT_ROOT_DIR}" CACHE INTERNAL "")
set(CUDA_NVCC_EXECUTABLE "${_archc_home}/bin/nvcc" CACHE FILEPATH "archc's shim" FORCE)
