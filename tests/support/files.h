#pragma once

#include <filesystem>
#include <string_view>

namespace bough::test {

// A path within the checkout.
std::filesystem::path source_path(std::string_view relative);

// Other people's data, which lies beside the checkout if it is there at all. Tests skip without it.
std::filesystem::path outside_data(std::string_view relative);

// A fresh folder that is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::filesystem::path path(std::string_view name) const { return folder_ / name; }
  std::filesystem::path write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace bough::test
