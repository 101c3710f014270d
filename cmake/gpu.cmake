# The libraries leave bough::cuda undefined, and each program links one GPU layer: bough_gpu, which is
# real with nvcc and reports its own absence without, or the tests' emulated one.

set(BOUGH_KERNEL_LISTS ${PROJECT_SOURCE_DIR}/fluid/kernels.cu)

# Has the C++ compiler read .cu files, through one-line wrappers in the build folder.
function(bough_as_cxx result)
  set(wrappers "")
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    set(wrapper ${PROJECT_BINARY_DIR}/as_cxx/${name}.cpp)
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${name}\"  // NOLINT(bugprone-suspicious-include)\n")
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
  add_library(bough_gpu OBJECT core/cuda.cu ${BOUGH_KERNEL_LISTS})
  # CMake before 3.25.2 does not know nvcc's flag for C++20, so it is given by hand.
  set_target_properties(bough_gpu PROPERTIES CUDA_RUNTIME_LIBRARY Static CUDA_STANDARD_REQUIRED OFF)
  # Without -Werror, a host-only call in a kernel is a warning and the kernel compiles to nothing.
  target_compile_options(bough_gpu PRIVATE -std=c++20 --expt-relaxed-constexpr --extended-lambda
                                           -diag-suppress=20012 "SHELL:-Werror all-warnings")
  target_link_libraries(bough_gpu PUBLIC CUDA::cudart_static)
else()
  bough_as_cxx(kernel_lists ${BOUGH_KERNEL_LISTS})
  add_library(bough_gpu OBJECT core/cuda_absent.cpp ${kernel_lists})
  target_compile_definitions(bough_gpu PRIVATE BOUGH_WITHOUT_CUDA)
  target_compile_options(bough_gpu PRIVATE -fopenmp-simd)
endif()
