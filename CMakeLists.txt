cmake_minimum_required(VERSION 3.22)
# HDF5's find module compiles a C program.
project(bough VERSION 0.9.0 LANGUAGES C CXX)

option(BOUGH_CUDA "Build the CUDA back end if nvcc 12 or later is found" ON)
option(BOUGH_VIEWER "Build `bough view` and `bough render`, which need GLFW, epoxy and Dear ImGui" ON)
option(BOUGH_TESTS "Build the tests and benchmarks" OFF)
option(BOUGH_UNITY "Compile sources in groups, which is quicker from cold" ON)
option(BOUGH_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(BOUGH_SANITIZE "" CACHE STRING "The sanitizers to build with, as for -fsanitize")

include(cmake/compiler.cmake)
include(cmake/sanitizers.cmake)
include(cmake/folders.cmake)
include(cmake/gpu.cmake)

find_package(assimp 5.2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json REQUIRED)
find_package(NLopt REQUIRED)
find_package(OpenEXR 3 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
find_package(Spectra REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(DRACO REQUIRED IMPORTED_TARGET draco)
pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(BAKE REQUIRED IMPORTED_TARGET stb libwebp)
find_path(BOOST_INCLUDE_DIR boost/random/sobol.hpp REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(GEOTIFF_LIBRARY geotiff REQUIRED)
find_library(PROJ_LIBRARY proj REQUIRED)
find_path(GEOTIFF_INCLUDE_DIR geotiffio.h PATH_SUFFIXES geotiff libgeotiff REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)
find_library(MESHOPT_LIBRARY meshoptimizer REQUIRED)

# One library for each folder, each using only those before it.
bough_folder(core PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto ICU::uc ICU::i18n HDF5::HDF5 ${CSV_LIBRARY})
bough_folder(fluid PUBLIC bough_core)
bough_folder(sim PUBLIC bough_fluid PRIVATE Eigen3::Eigen HDF5::HDF5 Spectra::Spectra tomlplusplus::tomlplusplus
                                           NLopt::nlopt assimp::assimp pugixml::pugixml PkgConfig::STB
                                           nlohmann_json::nlohmann_json TIFF::TIFF ${GEOTIFF_LIBRARY} ${PROJ_LIBRARY}
                                           ${DEFLATE_LIBRARY} ${MATIO_LIBRARY} OpenSSL::Crypto PkgConfig::DRACO
                                           ${MESHOPT_LIBRARY})
target_include_directories(bough_sim SYSTEM PRIVATE ${BOOST_INCLUDE_DIR} ${GEOTIFF_INCLUDE_DIR})
bough_embed(bough_sim species data/species/*.toml)
bough_embed(bough_sim validation data/validation/*.toml)
set_source_files_properties(sim/version.cpp PROPERTIES COMPILE_DEFINITIONS BOUGH_VERSION="${PROJECT_VERSION}")
bough_folder(bake PUBLIC bough_sim PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json OpenEXR::OpenEXR PkgConfig::BAKE
                                           OpenSSL::Crypto)
bough_embed(bough_bake shipped_shaders bake/shaders/*)
bough_embed(bough_bake shipped_files bake/shipped/*.*)
bough_embed(bough_bake runtime_files runtime/bough_runtime.h)
include(cmake/preview.cmake)

bough_sources(app_sources app)
if(BOUGH_VIEWER)
  list(FILTER app_sources EXCLUDE REGEX "/app/viewer/absent\\.cpp$")
else()
  list(FILTER app_sources EXCLUDE REGEX "/app/viewer/")
  list(APPEND app_sources app/viewer/absent.cpp)
endif()
add_executable(bough ${app_sources})
target_link_libraries(bough PRIVATE bough_bake bough_gpu CLI11::CLI11 nlohmann_json::nlohmann_json)
if(BOUGH_VIEWER)
  include(cmake/viewer.cmake)
  target_link_libraries(bough PRIVATE bough_render)
endif()
bough_embed(bough starter data/starter/*.toml)
bough_embed(bough completion data/completion/*)

include(cmake/api.cmake)
include(cmake/install.cmake)

# The readers of tree files all use the same names. The GPU's bundle takes flow_tools and the terrain, and must not
# take what needs a library.
set(readers cylinder_formats fbx gltf mtg node_table obj ply_mesh ply_skeleton ray_cloud simple_forest speed_tree
            tree_graph tree_qsm_mat tree_qsm_table)
list(JOIN readers "|" readers)
bough_unite(bough_sim "import/trees/(${readers})|flow_tools|species|grey_png|land/scatter|stand_dynamics|models/runtime")
# The stepper keeps far more values alive than there are registers. Ordering its work to spill fewer saves a tenth.
set_source_files_properties(sim/dynamics/stand_dynamics.cpp PROPERTIES
                            COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
foreach(target bough_core bough_fluid bough_bake bough_render bough)
  if(TARGET ${target})
    bough_unite(${target} "checksum|hdf5_file|huge_pages|text_file|units|text|table[a-z_]*")
  endif()
endforeach()

if(BOUGH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
