#pragma once

#include <filesystem>
#include <string>

namespace bough {

// The file's SHA-256 in hexadecimal, as sha256sum prints it.
std::string sha256_of(const std::filesystem::path& file);
std::string sha256_of_text(std::string_view text);

struct InputFile {
  std::filesystem::path file;
  std::string checksum;  // SHA-256
};

}  // namespace bough
