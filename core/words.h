#pragma once

// A name or a note, as lower-case words.

#include <string>
#include <string_view>
#include <vector>

namespace bough {

using Words = std::vector<std::string>;

// "WindSpeed_2.5m" gives wind, speed, 2.5 and m.
Words words_of(std::string_view text);

// A name's words, run together: "Day of Year (UTC)" gives "dayofyear".
std::string bare_name(std::string_view name);

// In each of these, spaces separate the spellings.
bool is_among(std::string_view word, std::string_view spellings);
bool holds(const Words& words, std::string_view spellings);
bool take_out(Words& words, std::string_view spellings);

}  // namespace bough
