#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

namespace bough::test {

std::filesystem::path source_path(std::string_view relative) {
  return std::filesystem::path(BOUGH_SOURCE_DIR) / relative;
}

std::filesystem::path outside_data(std::string_view relative) {
  const char* folder = std::getenv("BOUGH_TEST_DATA");
  return (folder != nullptr ? folder : source_path("../shared/data")) / std::filesystem::path(relative);
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "bough-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
  folder_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path ScratchFolder::write(std::string_view name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

}  // namespace bough::test
