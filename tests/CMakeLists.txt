find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)

# Tests are compiled once. Those in core/ and fluid/, and sim/ tests, run on each back end that the
# program they are linked into can use.
bough_sources(support_sources tests/support)
add_library(test_support OBJECT ${support_sources})
target_link_libraries(test_support PUBLIC bough_sim GTest::gmock)
target_compile_definitions(test_support PRIVATE BOUGH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

set(test_sources "")
foreach(folder core fluid sim)
  bough_sources(sources tests/${folder})
  list(APPEND test_sources ${sources})
endforeach()
add_library(test_cases OBJECT ${test_sources})
target_link_libraries(test_cases PUBLIC test_support GTest::gmock_main nlohmann_json::nlohmann_json)

add_executable(bough_tests)
target_link_libraries(bough_tests PRIVATE test_cases test_support bough_gpu)
add_test(NAME unit COMMAND bough_tests)
