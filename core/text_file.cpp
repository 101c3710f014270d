// read_text: from the bytes that editors and spreadsheets save to plain UTF-8.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void refuse(const std::filesystem::path& file, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", file.string(), cause));
}

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned followers = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80U >> followers) | (code >> (6 * followers)));
  for (unsigned left = followers; left-- > 0;)
    text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3fU));
}

bool is_utf8(std::string_view bytes) {
  int awaited = 0;
  for (const char byte : bytes) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((ones == 1) != (awaited > 0) || ones > 4) return false;
    awaited = ones > 1 ? ones - 1 : awaited - ones;
  }
  return awaited == 0;
}

// The byte order of UTF-16, from its mark or else from the zeros beside its first ASCII letters.
std::optional<std::endian> utf16_order(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return std::endian::little;
  if (bytes.starts_with("\xfe\xff")) return std::endian::big;
  if (bytes.size() < 4) return {};
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0) return std::endian::little;
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0) return std::endian::big;
  return {};
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  const std::size_t high = order == std::endian::little ? 1 : 0;
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return 0;
    return static_cast<unsigned char>(bytes[at + high]) * 256U +
           static_cast<unsigned char>(bytes[at + 1 - high]);
  };
  const auto is_in_block = [](char32_t code, char32_t first) {
    return code >= first && code < first + 0x400;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (is_in_block(code, 0xd800) && is_in_block(unit(at + 2), 0xdc00)) {
      at += 2;
      code = 0x10000 + (code - 0xd800) * 0x400 + (unit(at) - 0xdc00);
    } else if (is_in_block(code, 0xd800) || is_in_block(code, 0xdc00)) {
      code = U'\ufffd';
    }
    append_utf8(text, code);
  }
  return text;
}

// What Excel and older Windows editors save in Western Europe: Latin-1, but for the 32 codes from 0x80.
std::string from_windows_1252(std::string_view bytes) {
  constexpr std::u32string_view from_0x80 = U"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  static_assert(from_0x80.size() == 32);
  std::string text;
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    append_utf8(text, code >= 0x80 && code < 0xa0 ? from_0x80[code - 0x80] : code);
  }
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // Python's csv module, given a file in text mode on Windows, ends lines with \r\r\n.
    const std::string_view rest = std::string_view(text).substr(at);
    if (text[at] == '\r' && (rest.starts_with("\r\n") || rest.starts_with("\r\r\n"))) continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

void refuse_known_binaries(const std::filesystem::path& file, std::string_view bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    refuse(file, "this is a workbook or an archive, not text; save it as CSV, or unpack it");
  }
  if (bytes.starts_with("\x1f\x8b")) refuse(file, "this is compressed with gzip, not text; unpack it");
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    refuse(file, "this is UTF-32 text; save it as UTF-8");
  }
}

}  // namespace

std::string read_bytes(const std::filesystem::path& file, std::size_t most_bytes) {
  const std::string too_large =
      fmt::format("the file is larger than the limit of {:.4g} MiB; check that it is the right file",
                  static_cast<double>(most_bytes) / 0x1p20);
  std::error_code error;
  if (std::filesystem::is_directory(file, error)) refuse(file, "this is a folder; name a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream && errno == ENOENT) refuse(file, "there is no such file; check the path");
  if (!stream) refuse(file, fmt::format("cannot open the file: {}", std::strerror(errno)));

  std::string bytes;
  // A pipe has no size, so the limit is checked again while reading.
  if (const std::uintmax_t size = std::filesystem::file_size(file, error); !error) {
    if (size > most_bytes) refuse(file, too_large);
    bytes.reserve(size);
  }
  std::array<char, 65536> block{};
  while (stream) {
    stream.read(block.data(), block.size());
    bytes.append(block.data(), stream.gcount());
    if (bytes.size() > most_bytes) refuse(file, too_large);
  }
  if (stream.bad()) refuse(file, fmt::format("cannot read the file: {}", std::strerror(errno)));
  return bytes;
}

std::string first_bytes(const std::filesystem::path& file, std::size_t count) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return {};
  std::string start(count, '\0');
  start.resize(std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

std::string read_text(const std::filesystem::path& file, std::size_t most_bytes) {
  return as_text(file, read_bytes(file, most_bytes));
}

std::string as_text(const std::filesystem::path& file, std::string bytes) {
  std::string text = std::move(bytes);
  refuse_known_binaries(file, text);
  if (const auto order = utf16_order(text)) {
    if (text.size() % 2 != 0) refuse(file, "the UTF-16 text ends within a character; save or copy it again");
    text = from_utf16(text, *order);
  }
  constexpr std::string_view byte_order_mark = "\ufeff";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.ends_with('\x1a')) text.pop_back();  // DOS's end-of-file mark, which `copy` still appends
  if (std::ranges::any_of(text, [](unsigned char code) { return code < '\t'; })) {
    refuse(file, "this is a binary file, not text; check that it is the right file");
  }
  if (!is_utf8(text)) text = from_windows_1252(text);
  unify_line_ends(text);
  return text;
}

}  // namespace bough
