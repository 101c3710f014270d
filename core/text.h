#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bough {

// Throws an InputError if the file is missing, unreadable, a folder, or larger than `most_bytes`.
std::string read_bytes(const std::filesystem::path& file, std::size_t most_bytes);
// No more than so many of a file's first bytes, to tell its kind by. Of anything else, such as a pipe, none.
std::string first_bytes(const std::filesystem::path& file, std::size_t count);
// The same as read_text, for bytes that have been read.
std::string as_text(const std::filesystem::path& file, std::string_view bytes);

// A text file as UTF-8 with \n line ends and no byte-order mark, however it was saved. Throws an
// InputError if it is missing, unreadable, a folder, not text, or larger than `most_bytes`.
std::string read_text(const std::filesystem::path& file, std::size_t most_bytes);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

// A user's text for a message: in quotes, cut short if long, with control characters escaped.
std::string in_quotes(std::string_view text);

// The known word that a misspelt one most likely meant, if any is close.
std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> known);

// A name or a note, as lower-case words.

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
