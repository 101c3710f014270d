# A script that writes the file INPUT to OUTPUT as a C++ string_view, which is empty if there is no such file.

set(digits "")
if(EXISTS ${INPUT})
  file(READ ${INPUT} digits HEX)
endif()
string(LENGTH "${digits}" length)
string(REGEX REPLACE "(..)" "\\\\x\\1" escapes "${digits}")
file(WRITE ${OUTPUT} "std::string_view(\"${escapes}\", ${length} / 2)\n")
