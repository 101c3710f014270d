#include "core/text.h"

#include <gmock/gmock.h>

#include <array>

#include "core/checksum.h"
#include "tests/core/input_error.h"
#include "tests/support/files.h"

namespace bough {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string read_back(std::string_view bytes, std::size_t most_bytes = 1000) {
  const test::ScratchFolder folder;
  return read_text(folder.write("notes.txt", bytes), most_bytes);
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
    bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
  }
  return bytes;
}

TEST(ReadText, GivesUtf8FromEveryUsualEncoding) {
  const std::string expected = "chêne € 🌳\n";
  EXPECT_EQ(read_back(expected), expected);
  EXPECT_EQ(read_back("\ufeff" + expected), expected);
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(read_back(utf16(u"\ufeffchêne € 🌳\r\n", big_endian)), expected);
    EXPECT_EQ(read_back(utf16(u"chêne € 🌳\n", big_endian)), expected);
  }
  EXPECT_EQ(read_back("ch\xeane \x80"), "chêne €");
}

TEST(ReadText, UnifiesLineEnds) { EXPECT_EQ(read_back("a\r\nb\rc\n\r\nd\r\r\n\x1a"), "a\nb\nc\n\nd\n"); }

TEST(ReadText, SaysWhyAFileIsNotText) {
  const std::array<std::pair<std::string, std::string>, 5> cases{{{"ab\0cd"s, "binary"},
                                                                  {"PK\x03\x04", "save it as CSV"},
                                                                  {"\x1f\x8b\x08", "gzip"},
                                                                  {"\xff\xfe\0\0"s, "UTF-32"},
                                                                  {"\xff\xfex", "ends within a character"}}};
  for (const auto& entry : cases) {
    EXPECT_THAT(test::refusal_of([&] { read_back(entry.first); }), HasSubstr(entry.second));
  }
}

TEST(ReadText, NamesAMissingFileOrAFolder) {
  const test::ScratchFolder folder;
  EXPECT_THAT(test::refusal_of([&] { read_text(folder.path("oak.csv"), 10); }),
              HasSubstr("oak.csv: there is no such file"));
  EXPECT_THAT(test::refusal_of([&] { read_text(folder.path("."), 10); }), HasSubstr("folder"));
}

TEST(ReadText, RefusesOneByteMoreThanTheLimit) {
  EXPECT_EQ(read_back("abcd", 4), "abcd");
  EXPECT_THAT(test::refusal_of([] { read_back("abcde", 4); }), HasSubstr("limit"));
}

TEST(Text, TrimsAndLowers) {
  EXPECT_EQ(trimmed(" \t\u00a0a b\u00a0\n"), "a b");
  EXPECT_EQ(trimmed("  "), "");
  EXPECT_EQ(lower_case("StartZ É"), "startz É");
}

TEST(Text, QuotesWithoutControlCodesOrHalfCharacters) {
  EXPECT_EQ(in_quotes("a\tb\x1b"), R"("a\tb\x1b")");
  EXPECT_EQ(in_quotes(std::string(59, 'a') + "éé"), '"' + std::string(59, 'a') + "...\"");
}

TEST(Text, SuggestsOnlyAWordThatIsClose) {
  constexpr std::array<std::string_view, 4> known{"speed", "seed", "damping_ratio", "dt"};
  EXPECT_EQ(nearest_word("speeed", known), "speed");
  EXPECT_EQ(nearest_word("SEDE", known), "seed");
  EXPECT_EQ(nearest_word("damping", known), "damping_ratio");
  EXPECT_EQ(nearest_word("colour", known), std::nullopt);
}

// The examples of FIPS 180-2; the second spans many of the reader's blocks.
TEST(Checksum, MatchesTheStandard) {
  const test::ScratchFolder folder;
  EXPECT_EQ(sha256_of(folder.write("short", "abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(sha256_of(folder.write("long", std::string(1'000'000, 'a'))),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
  EXPECT_THAT(test::refusal_of([&] { sha256_of(folder.path("absent")); }), HasSubstr("absent: cannot read"));
}

}  // namespace
}  // namespace bough
