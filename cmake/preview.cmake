# What a bake's preview.html takes from outside the repository: three.js, and a compiler of WebAssembly.
# Bough builds without either, and a bake then says why it has no page.

set(preview_folder ${PROJECT_BINARY_DIR}/embedded)

# The page edits three.js's own shaders, which change from one revision to the next.
find_path(BOUGH_THREE_JS build/three.min.js PATHS /usr/share/javascript/three /usr/local/share/javascript/three
          DOC "The folder of three.js r111, or OFF")
set(three_js_files ${BOUGH_THREE_JS}/build/three.min.js ${BOUGH_THREE_JS}/examples/js/controls/OrbitControls.js)
set(three_js "")
if(EXISTS ${BOUGH_THREE_JS}/examples/js/controls/OrbitControls.js)
  foreach(file IN LISTS three_js_files)
    file(READ ${file} text)
    string(APPEND three_js "${text}\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${three_js_files})
endif()
if(NOT three_js MATCHES "REVISION ?= ?[\"']111[\"']")
  set(three_js "")
  message(WARNING "three.js r111 was not found, so bakes will have no preview.html. "
                  "Install Debian's libjs-three, or give its folder as BOUGH_THREE_JS.")
endif()
file(CONFIGURE OUTPUT ${preview_folder}/three_js.inc CONTENT "R\"embedded(@three_js@)embedded\"\n" @ONLY)
bough_embed(bough_bake preview_files bake/preview/*.*)

# WASI gives the C++ library that bough_modal.h needs.
find_program(BOUGH_WASM_COMPILER clang++ DOC "A Clang that has WASI's libraries, or OFF")
set(wasm_command ${BOUGH_WASM_COMPILER} --target=wasm32-wasi -mexec-model=reactor -std=c++17 -O2 -fno-exceptions
                 -fvisibility=hidden -Wl,--export-dynamic,--strip-all -I${PROJECT_SOURCE_DIR})
if(BOUGH_WASM_COMPILER)
  file(CONFIGURE OUTPUT ${preview_folder}/probe.cpp CONTENT "#include <vector>\nstd::vector<float> probe(1);\n")
  execute_process(COMMAND ${wasm_command} probe.cpp -o probe.wasm WORKING_DIRECTORY ${preview_folder}
                  RESULT_VARIABLE wasm_status OUTPUT_QUIET ERROR_QUIET)
endif()
if(NOT wasm_status EQUAL 0)
  message(WARNING "No compiler of WebAssembly works, so modal and articulated bakes will have no preview.html. Install "
                  "Debian's clang, lld, libc++-dev-wasm32 and libclang-rt-dev-wasm32, or name one as BOUGH_WASM_COMPILER.")
endif()

# Makes KIND_wasm.inc, the bytes of bake/preview/wasm/KIND.cpp as a string. With no compiler it is empty.
function(bough_embed_wasm kind pattern)
  file(GLOB headers ${PROJECT_SOURCE_DIR}/${pattern})
  set(source ${PROJECT_SOURCE_DIR}/bake/preview/wasm/${kind}.cpp)
  set(stem ${preview_folder}/${kind})
  set(compile ${wasm_command} ${source} -o ${stem}.wasm)
  if(NOT wasm_status EQUAL 0)
    set(compile ${CMAKE_COMMAND} -E rm -f ${stem}.wasm)
  endif()
  set(script ${PROJECT_SOURCE_DIR}/cmake/bytes_as_string.cmake)
  add_custom_command(OUTPUT ${stem}_wasm.inc COMMAND ${compile}
                     COMMAND ${CMAKE_COMMAND} -DINPUT=${stem}.wasm -DOUTPUT=${stem}_wasm.inc -P ${script}
                     DEPENDS ${source} ${headers} ${script} VERBATIM)
  target_sources(bough_bake PRIVATE ${stem}_wasm.inc)
endfunction()

bough_embed_wasm(modal bake/shipped/bough_modal.h)
bough_embed_wasm(articulated runtime/*.h)
