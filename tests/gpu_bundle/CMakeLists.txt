# The programs of scripts/gpu-bundle. They are linked from the same objects as the tests, but need only glibc
# and the GPU's driver.

add_library(own_fmt OBJECT own_fmt.cpp)
target_link_libraries(own_fmt PRIVATE fmt::fmt)
# Or its functions would be inlined away.
target_compile_options(own_fmt PRIVATE -fno-inline)

function(bough_bundled name)
  add_executable(gpu_${name} ${ARGN})
  target_link_libraries(gpu_${name} PRIVATE own_fmt bough_gpu bough_sim)
  target_link_options(gpu_${name} PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--as-needed)
endfunction()

bough_bundled(benchmark benchmark.cpp ../benchmarks/fluid_shares.cpp)

# The tunnel's tests are left out: they read published figures, and so need the TOML library.
set(cases "$<FILTER:$<TARGET_OBJECTS:test_cases>,INCLUDE,test_cases.dir/(\\./)?(fluid/|Unity/.*_tests_fluid_|core/(buffer|launch)_test|sim/device_test)>")
bough_bundled(tests "$<FILTER:${cases},EXCLUDE,/tunnel_test>"
              "$<FILTER:$<TARGET_OBJECTS:test_support>,INCLUDE,/allocations\\.>")
target_link_libraries(gpu_tests PRIVATE test_kernels GTest::gmock_main)
