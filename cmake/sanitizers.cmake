# Builds for scripts/sanitize and scripts/fuzz. They need Clang, whose checks include a float that overflows an int.
if(NOT BOUGH_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${BOUGH_SANITIZE} -fno-sanitize-recover=all -O1 -gline-tables-only
                    -fno-omit-frame-pointer -Wno-pass-failed -Wno-deprecated-declarations)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${BOUGH_SANITIZE})

if(BOUGH_SANITIZE MATCHES address)
  # The fuzzer is steered by the readers alone, so the same objects serve the tests at full speed.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
                      -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/readers.txt)
endif()
