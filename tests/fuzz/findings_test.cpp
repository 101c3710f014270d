#include <gtest/gtest.h>

#include "core/text.h"
#include "tests/fuzz/readers.h"

namespace bough {
namespace {

// Each file is one that once broke the reader after which its folder is named.
TEST(FuzzFindings, AreReadSoundlyOrRefusedByName) {
  int findings = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(test::source_path("tests/fuzz/findings"))) {
    if (entry.is_directory()) continue;
    const std::string reader = entry.path().parent_path().filename();
    EXPECT_NO_THROW(test::read_or_refuse(reader, test::ScratchFolder(), read_bytes(entry, 1U << 20U)))
        << entry;
    ++findings;
  }
  EXPECT_GT(findings, 0);
}

}  // namespace
}  // namespace bough
