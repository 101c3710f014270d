# Every C++ source under a folder. Files named cuda*.cpp belong to the GPU layer (gpu.cmake), mpi.cpp to the
# program alone, and those in wasm/ to a page (preview.cmake).
function(bough_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/core/(cuda_absent|mpi)\\.cpp$|/bake/preview/wasm/")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# The static library bough_FOLDER. The other arguments are its libraries.
function(bough_folder folder)
  bough_sources(sources ${folder})
  add_library(bough_${folder} STATIC ${sources})
  target_link_libraries(bough_${folder} ${ARGN})
endfunction()

# Compiles text files into a target, so that the program needs no data folder beside it. The generated
# NAME.inc holds one {"stem", "text"} initialiser for each file.
function(bough_embed target name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(stem ${file} NAME_WE)
    file(READ ${file} text)
    # What ships is one file, so its parts take the place of their includes.
    string(REGEX MATCHALL "#include \"[a-z]+/[a-z_]+\\.h\"" includes "${text}")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE ".*\"(.*)\"" "${PROJECT_SOURCE_DIR}/\\1" part "${include}")
      file(READ ${part} part_text)
      string(REGEX REPLACE "// NOLINT[^\n]*\n" "" part_text "\n${part_text}")
      string(REPLACE "${include}\n" "${part_text}" text "${text}")
      list(APPEND files ${part})
    endforeach()
    string(APPEND entries "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "@entries@" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()

# Compiles a target's sources a few at a time, folder by folder, which halves the time of a build and of its
# lint. So a file's own names must differ from its neighbours'; those that match `alone` are exempt. The
# groups' name is one that makes Clang's analyzer look into them.
function(bough_unite target alone)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(NOT IS_ABSOLUTE ${source} OR source MATCHES "/(${alone})\\.cpp$")
      continue()
    endif()
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    list(LENGTH in_${folder} count)
    list(APPEND in_${folder} ${source})
    math(EXPR group "${count} / 10")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${folder}_${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BOUGH_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
