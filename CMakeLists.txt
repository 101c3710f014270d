cmake_minimum_required(VERSION 3.22)
# HDF5's find module compiles a C program.
project(bough VERSION 0.1.0 LANGUAGES C CXX)

option(BOUGH_CUDA "Build the CUDA back end if nvcc 12 or later is found" ON)
option(BOUGH_TESTS "Build the tests and benchmarks" OFF)
option(BOUGH_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

include(cmake/compiler.cmake)
include(cmake/folders.cmake)
include(cmake/gpu.cmake)

find_package(assimp 5.2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(NLopt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(pugixml REQUIRED)
find_package(Spectra REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)

# One library for each folder, each using only those before it.
bough_folder(core PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
bough_folder(fluid PUBLIC bough_core)
bough_folder(sim PUBLIC bough_fluid PRIVATE Eigen3::Eigen HDF5::HDF5 Spectra::Spectra tomlplusplus::tomlplusplus
                                           NLopt::nlopt assimp::assimp pugixml::pugixml ${DEFLATE_LIBRARY} ${MATIO_LIBRARY})
bough_embed(bough_sim species data/species/*.toml)
bough_embed(bough_sim validation data/validation/*.toml)
target_compile_definitions(bough_sim PRIVATE BOUGH_VERSION="${PROJECT_VERSION}")

bough_sources(app_sources app)
add_executable(bough ${app_sources})
target_link_libraries(bough PRIVATE bough_sim bough_gpu CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS bough)

if(BOUGH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
