#include "core/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace bough {

Words words_of(std::string_view text) {
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  Words words;
  unsigned char before = ' ';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned char letter = text[at];
    if ((letter == '.' || letter == ',') && is_digit(at - 1) && is_digit(at + 1)) {
      words.back() += '.';
      continue;
    }
    const bool starts = std::isalnum(before) == 0 || (std::isdigit(before) != 0) != is_digit(at) ||
                        (std::islower(before) != 0 && std::isupper(letter) != 0);
    before = letter;
    if (std::isalnum(letter) == 0) continue;
    if (starts) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(letter));
  }
  return words;
}

std::string bare_name(std::string_view name) {
  return fmt::to_string(fmt::join(words_of(name.substr(0, name.find_first_of("(["))), ""));
}

bool is_among(std::string_view word, std::string_view spellings) {
  if (word.empty()) return false;
  for (std::size_t at = spellings.find(word); at != std::string_view::npos;
       at = spellings.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || spellings[at - 1] == ' ') && (end == spellings.size() || spellings[end] == ' '))
      return true;
  }
  return false;
}

bool holds(const Words& words, std::string_view spellings) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, spellings); });
}

bool take_out(Words& words, std::string_view spellings) {
  return std::erase_if(words, [&](const std::string& word) { return is_among(word, spellings); }) > 0;
}

}  // namespace bough
