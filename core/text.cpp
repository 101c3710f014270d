#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace bough {

namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

// The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into another.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  const auto is_space = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  while (!text.empty()) {
    if (is_space(text.front())) {
      text.remove_prefix(1);
    } else if (is_space(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t most_bytes = 60;
  std::size_t shown = std::min(text.size(), most_bytes);
  while (shown > 0 && shown < text.size() && continues_character(text[shown])) --shown;

  std::string quoted = "\"";
  for (const char letter : text.substr(0, shown)) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '\n') {
      quoted += "\\n";
    } else if (letter == '\t') {
      quoted += "\\t";
    } else if (code < 0x20 || code == 0x7f) {
      quoted += fmt::format("\\x{:02x}", code);
    } else {
      quoted += letter;
    }
  }
  return quoted + (shown < text.size() ? "...\"" : "\"");
}

std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> known) {
  const std::string typed = lower_case(word);
  const std::size_t most_edits = std::max<std::size_t>(1, typed.size() / 3);
  std::optional<std::string_view> nearest;
  std::size_t fewest_edits = most_edits + 2;
  for (const std::string_view candidate : known) {
    const std::string meant = lower_case(candidate);
    std::size_t edits = edit_distance(typed, meant);
    if (edits > most_edits) {
      // A part of a name, as "damping" of "damping_ratio", counts too, but after every misspelling.
      const bool overlaps = meant.find(typed) != std::string::npos || typed.find(meant) != std::string::npos;
      if (!overlaps || std::min(typed.size(), meant.size()) < 4) continue;
      edits = most_edits + 1;
    }
    if (edits < fewest_edits) {
      fewest_edits = edits;
      nearest = candidate;
    }
  }
  return nearest;
}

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
