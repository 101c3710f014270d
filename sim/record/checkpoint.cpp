#include "sim/record/checkpoint.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "sim/record/output.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_mark = "Bough checkpoint\n";
constexpr std::uint32_t checkpoint_format = 3;

struct BlockHeader {
  std::uint64_t bytes = 0, crc = 0;

  static BlockHeader of(std::span<const std::byte> block) {
    return {block.size(), libdeflate_crc32(0, block.data(), block.size())};
  }
  bool operator==(const BlockHeader&) const = default;
};

class Saving : public State {
 public:
  explicit Saving(std::ostream& stream) : stream_(stream) { stream << checkpoint_mark; }

  bool is_loading() const override { return false; }

 private:
  void transfer(std::span<std::byte> block) override {
    const BlockHeader header = BlockHeader::of(block);
    stream_.write(reinterpret_cast<const char*>(&header), sizeof header);
    stream_.write(reinterpret_cast<const char*>(block.data()), std::ssize(block));
  }

  std::ostream& stream_;
};

class Loading : public State {
 public:
  explicit Loading(std::istream& stream) : stream_(stream) { stream.ignore(checkpoint_mark.size()); }

  bool is_loading() const override { return true; }

 private:
  void transfer(std::span<std::byte> block) override {
    BlockHeader header;
    stream_.read(reinterpret_cast<char*>(&header), sizeof header);
    stream_.read(reinterpret_cast<char*>(block.data()), std::ssize(block));
    if (!stream_ || header != BlockHeader::of(block)) throw InputError("it is damaged");
  }

  std::istream& stream_;
};

// A power cut may leave one that is empty.
bool starts_as_checkpoint(const fs::path& file) {
  return fs::is_regular_file(file) && checkpoint_mark.starts_with(first_bytes(file, checkpoint_mark.size()));
}

}  // namespace

fs::path checkpoint_of(const fs::path& recording) { return recording.string() + ".checkpoint"; }

void require_room_for_checkpoint(const fs::path& recording) {
  if (const fs::path path = checkpoint_of(recording); fs::exists(path) && !starts_as_checkpoint(path)) {
    throw InputError(path.string() +
                     ": the run needs this name for its checkpoint. Move the file, or choose another output");
  }
}

Checkpoint::Checkpoint(const fs::path& recording, std::string identity)
    : recording_(recording), path_(checkpoint_of(recording)), identity_(std::move(identity)) {}

void Checkpoint::save(const SaveAndLoad& save_and_load, const fs::path& draft, bool durable) const try {
  if (durable) wait_for_disk(recording_);
  std::ofstream stream(draft, std::ios::binary);
  Saving state(stream);
  std::uint32_t format = checkpoint_format;
  std::string identity = identity_;
  state(format, identity);
  save_and_load(state);
  stream.close();
  if (stream && durable) wait_for_disk(draft);
  if (!stream || std::rename(draft.c_str(), path_.c_str()) != 0) fail_to_write(path_);
} catch (...) {
  std::error_code ignored;
  fs::remove(draft, ignored);
  throw;
}

void Checkpoint::load(const SaveAndLoad& save_and_load) const {
  std::ifstream stream(path_, std::ios::binary);
  if (!stream) throw InputError(errno == ENOENT ? "there is no such file" : std::strerror(errno));
  Loading state(stream);
  std::uint32_t format = 0;
  state(format);
  if (format != checkpoint_format) throw InputError("another version of Bough made it");
  std::string identity = identity_;
  state(identity);
  if (identity != identity_) throw InputError("it is of another run, or another version of Bough");
  save_and_load(state);
}

void Checkpoint::remove() const { fs::remove(path_); }

}  // namespace bough
