// What libFuzzer calls. $BOUGH_READER names the reader.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "tests/fuzz/readers.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer sets the names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const bough::test::ScratchFolder folder;
  static const char* const reader = std::getenv("BOUGH_READER");
  bough::test::read_or_refuse(reader != nullptr ? reader : "tree", folder,
                              {reinterpret_cast<const char*>(data), size});
  return 0;
}

// Changes to bytes seldom turn a number in text into an awkward one, so a third of the changes do that.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  constexpr auto awkward = std::to_array<std::string_view>({"0",
                                                            "1",
                                                            "-1",
                                                            "2",
                                                            "0.5",
                                                            "nan",
                                                            "inf",
                                                            "-inf",
                                                            "1e-320",
                                                            "1e-160",
                                                            "1e-30",
                                                            "1e-7",
                                                            "1e5",
                                                            "1e8",
                                                            "1e14",
                                                            "3e38",
                                                            "1e160",
                                                            "1e308",
                                                            "-1e308",
                                                            "65536",
                                                            "2147483647",
                                                            "-2147483648",
                                                            "4294967296",
                                                            "9223372036854775807",
                                                            "-9223372036854775808",
                                                            "18446744073709551615"});
  std::minstd_rand random(seed);
  std::string text(data, data + size);
  const std::size_t digit = text.find_first_of("0123456789", random() % (size + 1));
  if (random() % 3 != 0 || digit == std::string::npos) return LLVMFuzzerMutate(data, size, room);
  const std::size_t start = text.find_last_not_of("0123456789.-", digit) + 1;
  text.replace(start, text.find_first_not_of("0123456789.", digit) - start,
               awkward[random() % awkward.size()]);
  text.resize(std::min(text.size(), room));
  std::ranges::copy(text, data);
  return text.size();
}
// NOLINTEND(readability-identifier-naming)
