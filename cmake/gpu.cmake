# The libraries leave bough::cuda undefined, and each program links one GPU layer: bough_gpu, which is
# real with nvcc and reports its own absence without, or the tests' emulated one.

set(BOUGH_KERNEL_LISTS ${PROJECT_SOURCE_DIR}/fluid/kernels.cu ${PROJECT_SOURCE_DIR}/sim/step/kernels.cu)

# Has the C++ compiler read .cu files, through one-line wrappers in the build folder.
function(bough_as_cxx result)
  set(wrappers "")
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    set(wrapper ${PROJECT_BINARY_DIR}/as_cxx/${name}.cpp)
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${name}\"\n")
    list(APPEND wrappers ${wrapper})
  endforeach()
  set(${result} ${wrappers} PARENT_SCOPE)
endfunction()

set(BOUGH_HAS_CUDA OFF)
if(BOUGH_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # "native" fails on a machine without a GPU. The last entry's PTX serves every later GPU.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
    if(nvcc_banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(BOUGH_HAS_CUDA ON)
    endif()
  endif()
endif()
message(STATUS "CUDA back end: ${BOUGH_HAS_CUDA}")

if(BOUGH_HAS_CUDA)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

# An object library of .cu files: for the GPU with nvcc, and as stubs that throw without.
function(bough_gpu_library target)
  if(BOUGH_HAS_CUDA)
    add_library(${target} OBJECT ${ARGN})
    # CMake before 3.25.2 does not know nvcc's flag for C++20, so it is given by hand.
    set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Static CUDA_STANDARD_REQUIRED OFF)
    # Without -Werror, a host-only call in a kernel is a warning and the kernel compiles to nothing.
    target_compile_options(${target} PRIVATE -std=c++20 --expt-relaxed-constexpr --extended-lambda
                                             -diag-suppress=20012 "SHELL:-Werror all-warnings")
    if(BOUGH_WARNINGS_AS_ERRORS)
      # A kernel that spills registers, or keeps an array in local memory, then fails the build.
      target_compile_options(${target} PRIVATE -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
    endif()
    target_link_libraries(${target} PUBLIC CUDA::cudart_static)
  else()
    bough_as_cxx(wrappers ${ARGN})
    add_library(${target} OBJECT ${wrappers})
    target_compile_definitions(${target} PRIVATE BOUGH_WITHOUT_CUDA)
  endif()
endfunction()

bough_gpu_library(bough_gpu ${BOUGH_KERNEL_LISTS})
if(BOUGH_HAS_CUDA)
  target_sources(bough_gpu PRIVATE core/cuda.cu)
else()
  target_sources(bough_gpu PRIVATE core/cuda_absent.cpp)
endif()
