find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)

bough_sources(support_sources tests/support)
add_library(test_support OBJECT ${support_sources})
target_link_libraries(test_support PUBLIC bough_bake GTest::gmock)
target_compile_definitions(test_support PRIVATE BOUGH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The tests are compiled once and linked twice: with this build's GPU layer, and with the emulated one.
set(test_sources "")
foreach(folder core fluid sim bake)
  bough_sources(sources tests/${folder})
  list(APPEND test_sources ${sources})
endforeach()
add_library(fuzzed_readers OBJECT fuzz/readers.cpp)
target_link_libraries(fuzzed_readers PUBLIC bough_bake)
add_library(test_cases OBJECT ${test_sources} fuzz/findings_test.cpp)
target_link_libraries(test_cases PUBLIC test_support GTest::gmock_main Eigen3::Eigen HDF5::HDF5
                                        nlohmann_json::nlohmann_json)
# The GPU bundle picks these out.
bough_unite(test_cases "(buffer|device|launch|tunnel)_test")
bough_unite(test_support allocations)
set(test_kernel_list ${CMAKE_CURRENT_SOURCE_DIR}/core/test_kernels.cu)

bough_gpu_library(test_kernels ${test_kernel_list})
add_executable(bough_tests)
target_link_libraries(bough_tests PRIVATE test_cases test_support fuzzed_readers test_kernels bough_gpu)
add_test(NAME unit COMMAND bough_tests)

bough_as_cxx(emulated_sources ${PROJECT_SOURCE_DIR}/core/cuda.cu ${BOUGH_KERNEL_LISTS})
add_library(emulated_gpu OBJECT cuda_stand_in/cuda_runtime.cpp cuda_stand_in/threads.cpp ${emulated_sources})
target_include_directories(emulated_gpu BEFORE PUBLIC cuda_stand_in)
target_link_libraries(emulated_gpu PRIVATE bough_sim)

bough_sources(stand_in_tests tests/cuda_stand_in)
list(FILTER stand_in_tests INCLUDE REGEX "_test\\.cpp$")
bough_as_cxx(emulated_test_kernels ${test_kernel_list})
add_executable(bough_tests_emulated ${stand_in_tests} ${emulated_test_kernels})
target_link_libraries(bough_tests_emulated PRIVATE emulated_gpu test_cases test_support fuzzed_readers)
add_test(NAME emulated_cuda COMMAND bough_tests_emulated --gtest_filter=*cuda*:*Cuda*)

# The program's own objects, linked once more.
add_executable(bough_emulated $<TARGET_OBJECTS:bough>)
target_link_libraries(bough_emulated PRIVATE emulated_gpu bough_mpi bough_bake $<TARGET_NAME_IF_EXISTS:bough_render>)

if(BOUGH_SANITIZE MATCHES address)
  add_executable(bough_fuzzer fuzz/fuzzer.cpp support/files.cpp)
  target_compile_definitions(bough_fuzzer PRIVATE BOUGH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(bough_fuzzer PRIVATE fuzzed_readers bough_gpu -fsanitize=fuzzer)
endif()

add_library(write_faults MODULE faults/write_faults.cpp)
target_link_libraries(write_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(write_faults PROPERTIES CXX_VISIBILITY_PRESET default)

# The example for outside projects, with the header where they find it.
configure_file(${PROJECT_SOURCE_DIR}/api/bough.h include/bough/bough.h COPYONLY)
add_executable(sway ${PROJECT_SOURCE_DIR}/examples/embed/sway.cpp)
target_include_directories(sway PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(sway PRIVATE bough_library)

if(BOUGH_HAS_CUDA)
  add_subdirectory(gpu_bundle)
endif()

bough_sources(benchmark_sources tests/benchmarks)
list(FILTER benchmark_sources EXCLUDE REGEX "/(frame_benchmark|runtime_frame)\\.cpp$")
add_executable(bough_benchmarks ${benchmark_sources})
target_link_libraries(bough_benchmarks PRIVATE bough_sim bough_gpu benchmark::benchmark_main)
bough_unite(bough_benchmarks "")
add_executable(runtime_frame benchmarks/runtime_frame.cpp)

if(BOUGH_VIEWER)
  bough_sources(render_sources tests/render)
  add_executable(bough_render_tests ${render_sources})
  target_link_libraries(bough_render_tests PRIVATE bough_render test_support bough_gpu GTest::gmock_main)
  bough_unite(bough_render_tests "")
  add_test(NAME render COMMAND bough_render_tests)

  add_executable(pose_bake engines/pose_bake.cpp)
  target_link_libraries(pose_bake PRIVATE bough_render bough_gpu nlohmann_json::nlohmann_json)

  target_sources(bough_benchmarks PRIVATE benchmarks/frame_benchmark.cpp)
  target_link_libraries(bough_benchmarks PRIVATE bough_render)
endif()

# FFTW is only a yardstick for the pressure solve. Nothing that is installed links it.
find_library(FFTW_FLOAT_LIBRARY fftw3f)
if(FFTW_FLOAT_LIBRARY)
  target_link_libraries(bough_benchmarks PRIVATE ${FFTW_FLOAT_LIBRARY})
  target_compile_definitions(bough_benchmarks PRIVATE BOUGH_HAS_FFTW)
endif()
