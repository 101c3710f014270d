#pragma once

// For the lines of OBJ and MTL. Each takes what it returns off the front of the text.

#include <algorithm>
#include <string_view>

#include "core/text.h"

namespace bough {

inline std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return trimmed(line);
}

inline std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const std::string_view word(line.begin(), std::ranges::find_if(line, is_blank));
  line = {std::find_if_not(word.end(), line.end(), is_blank), line.end()};
  return word;
}

}  // namespace bough
