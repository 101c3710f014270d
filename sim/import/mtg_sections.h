#pragma once

// What tells a multiscale tree graph from the tables that other readers take.

#include "core/table.h"
#include "core/text.h"

namespace bough {

// "classes" for a line that opens that section, and so on. Empty for any other line.
inline std::string section_opened_by(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) return {};
  std::string name = lower_case(line.substr(0, colon));
  std::erase_if(name, [](char letter) { return letter == '"' || letter == ' ' || letter == '\t'; });
  const bool known =
      name == "code" || name == "classes" || name == "description" || name == "features" || name == "mtg";
  return known ? name : std::string();
}

inline bool is_mtg(std::string_view text) {
  for (RowScanner lines(text, '\t'); !lines.done() && lines.line() <= header_search_lines;
       lines.skip_line()) {
    const std::string_view start = lines.peek_line().substr(0, 100);
    const std::string section = section_opened_by(start);
    if (section == "mtg" || (section == "code" && lower_case(start).find("form-") != std::string::npos))
      return true;
  }
  return false;
}

}  // namespace bough
