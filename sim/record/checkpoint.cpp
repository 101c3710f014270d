#include "sim/record/checkpoint.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/record/layout.h"
#include "sim/record/output.h"
#include "sim/record/output_claim.h"
#include "sim/record/recording.h"
#include "sim/version.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_mark = "Bough checkpoint\n";
constexpr std::uint32_t checkpoint_format = 7;

struct BlockHeader {
  std::uint64_t bytes = 0, crc = 0;

  void add(std::span<const std::byte> piece) {
    bytes += piece.size();
    if (!piece.empty()) crc = libdeflate_crc32(static_cast<std::uint32_t>(crc), piece.data(), piece.size());
  }
  bool operator==(const BlockHeader&) const = default;
};

// Calls body(span) for `bytes` in pieces: those of `own`, or else of some room.
template <class Body>
void in_pieces(std::size_t bytes, std::span<std::byte> own, const Body& body) {
  constexpr std::size_t longest = 1 << 24;
  std::vector<std::byte> room(own.empty() ? min(bytes, longest) : 0);
  for (std::size_t first = 0; first < bytes; first += longest) {
    const std::size_t count = min(longest, bytes - first);
    body(own.empty() ? std::span(room).first(count) : own.subspan(first, count));
  }
}

// Only the first rank has the stream.
class Saving : public State {
 public:
  explicit Saving(std::ostream* stream) : stream_(stream) {}

  bool is_loading() const override { return false; }

 private:
  void transfer(std::span<std::byte> block) override {
    const std::vector<std::size_t> sizes = (is_part() ? ranks() : Ranks{}).all_gather(block.size());
    if (stream_ == nullptr) {
      if (is_part()) in_pieces(block.size(), block, [&](auto piece) { ranks().send(0, piece); });
      return;
    }
    BlockHeader header;
    header.add(block);
    write(std::as_bytes(std::span(&header, 1)));
    write(block);
    if (sizes.size() == 1) return;
    for (int rank = 1; rank < ranks().count(); ++rank) {
      in_pieces(sizes[rank], {}, [&](std::span<std::byte> piece) {
        ranks().receive(rank, piece);
        header.add(piece);
        write(piece);
      });
    }
    stream_->seekp(-static_cast<std::streamoff>(sizeof header + header.bytes), std::ios::cur);
    write(std::as_bytes(std::span(&header, 1)));
    stream_->seekp(0, std::ios::end);
  }

  void write(std::span<const std::byte> bytes) {
    stream_->write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }

  std::ostream* stream_;
};

void read_bytes(std::istream& stream, std::span<std::byte> bytes) {
  if (!stream.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw InputError("it is damaged");
}

BlockHeader read_header(std::istream& stream) {
  BlockHeader header;
  read_bytes(stream, std::as_writable_bytes(std::span(&header, 1)));
  return header;
}

// Likewise.
class Loading : public State {
 public:
  explicit Loading(std::istream* stream) : stream_(stream) {}

  bool is_loading() const override { return true; }

 private:
  void transfer(std::span<std::byte> block) override {
    const std::vector<std::size_t> sizes = (is_part() ? ranks() : Ranks{}).all_gather(block.size());
    if (stream_ != nullptr) {
      const BlockHeader stored = read_header(*stream_);
      BlockHeader found;
      for (int rank = 0; rank < std::ssize(sizes); ++rank) {
        in_pieces(sizes[rank], block.first(rank == 0 ? block.size() : 0), [&](std::span<std::byte> piece) {
          read_bytes(*stream_, piece);
          found.add(piece);
          if (rank > 0) ranks().send(rank, piece);
        });
      }
      if (found != stored) throw InputError("it is damaged");
    } else if (is_part()) {
      in_pieces(block.size(), block, [&](auto piece) { ranks().receive(0, piece); });
    }
    if (!is_part()) ranks().broadcast(block);
  }

  std::istream* stream_;
};

// The rest of its blocks, of which the last is the mark again.
void require_undamaged(std::istream& stream) {
  const std::streampos start = stream.tellg();
  BlockHeader end;
  end.add(std::as_bytes(std::span(checkpoint_mark)));
  for (BlockHeader found; found != end;) {
    const BlockHeader stored = read_header(stream);
    found = {};
    in_pieces(stored.bytes, {}, [&](std::span<std::byte> piece) {
      read_bytes(stream, piece);
      found.add(piece);
    });
    if (found != stored) throw InputError("it is damaged");
  }
  stream.seekg(start);
}

// A power cut may leave one that is empty.
bool starts_as_checkpoint(const fs::path& file) {
  return fs::is_regular_file(file) && checkpoint_mark.starts_with(first_bytes(file, checkpoint_mark.size()));
}

constexpr std::string_view by_content = "/sha256/";

// Those that a run reads, but for its length. A file stands as its checksum among `inputs`.
std::map<std::string, std::string> settings_of_run(Experiment experiment, std::span<const InputFile> inputs) {
  experiment.view = {};
  experiment.bake = {};
  experiment.fit = {};
  experiment.risk = {};
  std::map<std::filesystem::path, std::string> checksums;
  for (const auto& [file, checksum] : inputs) checksums[full_path(file)] = checksum;
  experiment = with_files_renamed(std::move(experiment), [&](const std::filesystem::path& file) {
    const auto listed = checksums.find(full_path(file));
    return std::string(by_content) + (listed != checksums.end() ? listed->second : file.filename().string());
  });
  std::map<std::string, std::string> settings = settings_in(std::move(experiment));
  settings.erase("run.duration");
  return settings;
}

std::string describe_change(std::string_view name, std::string_view was, std::string_view is,
                            const Scene& scene) {
  const auto is_file = [](std::string_view value) { return value.find(by_content) == 1; };
  const auto shown = [&](std::string_view value) {
    return value.empty() ? "not set" : is_file(value) ? "set" : value;
  };
  if (!is_file(was) || !is_file(is))
    return fmt::format("{} was {} and is now {}", name, shown(was), shown(is));
  const auto input = std::ranges::find_if(
      scene.inputs, [&](const InputFile& own) { return is.find(own.checksum) != std::string_view::npos; });
  const bool is_species = name.ends_with(".species") && input != scene.inputs.end();
  return fmt::format("{}{} has other contents", name,
                     is_species ? fmt::format(" {}", input->file.string()) : "");
}

// A species or a file changes many defaults, and the box follows the trees.
int distance_from_cause(const std::string& change) {
  const std::string_view key = std::string_view(change).substr(0, change.find(' '));
  return key.ends_with(".species") || key.ends_with(".file") ? 0 : key.starts_with("fluid.") ? 2 : 1;
}

// What a species or the scene decides may differ from one version to the next, though the experiment does
// not.
void take_derived_values(Experiment& recorded, const Experiment& present) {
  recorded.run.spin_up = present.run.spin_up;
  if (recorded.fluid.size && present.fluid.size) recorded.fluid.size->z = present.fluid.size->z;
  recorded.record.stand_tips = present.record.stand_tips;
  recorded.record.stand_wind_points = present.record.stand_wind_points;
  recorded.record.stand_poses = present.record.stand_poses;
  for (const auto list : {&Experiment::trees, &Experiment::stock}) {
    for (std::size_t n = 0; n < min((recorded.*list).size(), (present.*list).size()); ++n) {
      TreeSection& tree = (recorded.*list)[n];
      const TreeSection& now = (present.*list)[n];
      if (!(tree.leaf_area_index > 0)) tree.leaf_area_index = now.leaf_area_index;
      if (tree.species.empty()) continue;
      tree.wood = now.wood;
      tree.foliage = now.foliage;
      tree.leaf_area_index = now.leaf_area_index;
      tree.leaf_area_per_basal_area = now.leaf_area_per_basal_area;
    }
  }
}

// The experiment's own file counts only by its keys.
std::vector<InputFile> data_files(const Scene& scene) {
  std::vector<InputFile> files = scene.inputs;
  const std::filesystem::path& source = scene.experiment.source;
  std::erase_if(files,
                [&](const InputFile& input) { return input.file == source && is_experiment_file(source); });
  return files;
}

// The dataset whose length is that of the series at `path`.
std::string clock_of(const std::string& path) {
  if (path.starts_with(spin_up_prefix)) return std::string(spin_up_prefix) + "wind/weather";
  if (path.starts_with("failures/")) return path.substr(0, path.rfind('/')) + "/time";
  return path.starts_with("wind/volume/") ? "wind/volume/time" : "time";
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
  stream << checkpoint_mark;
  Saving state(&stream);
  std::uint32_t format = checkpoint_format;
  std::string identity = identity_;
  state(format, identity);
  save_and_load(state);
  std::string end(checkpoint_mark);
  state(end);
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
  stream.ignore(checkpoint_mark.size());
  Loading state(&stream);
  std::uint32_t format = 0;
  state(format);
  if (format != checkpoint_format) throw InputError("another version of Bough made it");
  std::string identity = identity_;
  state(identity);
  if (identity != identity_) throw InputError("it is of another run, or another version of Bough");
  require_undamaged(stream);
  save_and_load(state);
}

void Checkpoint::help_save(const SaveAndLoad& save_and_load) {
  Saving state(nullptr);
  save_and_load(state);
}

void Checkpoint::help_load(const SaveAndLoad& save_and_load) {
  Loading state(nullptr);
  save_and_load(state);
}

void Checkpoint::remove() const { fs::remove(path_); }

std::vector<std::string> changes_since(const Recording& recording, const Scene& scene, Backend backend) {
  Experiment recorded = recorded_experiment(recording.file());
  if (recording.attribute("bough_version") != version()) take_derived_values(recorded, scene.experiment);
  const std::vector<InputFile> inputs = recorded_inputs(recording.file());
  std::map<std::string, std::pair<std::string, std::string>> values{
      {"--backend", {recording.attribute("backend"), std::string(name_of(backend))}}};
  for (const auto& [key, value] : settings_of_run(recorded, inputs)) values[key].first = value;
  for (const auto& [key, value] : settings_of_run(scene.experiment, scene.inputs)) values[key].second = value;

  std::vector<std::string> changes;
  for (const auto& [key, value] : values) {
    if (value.first != value.second)
      changes.push_back(describe_change(key, value.first, value.second, scene));
  }
  std::ranges::stable_sort(changes, {}, distance_from_cause);
  if (scene.experiment.run.duration < recorded.run.duration &&
      std::cmp_less(scene.timing.frames, recording.frames())) {
    changes.push_back(fmt::format("run.duration is {:g}, but {:g} s are recorded already",
                                  scene.experiment.run.duration, recording.duration()));
  }
  // No key names such a file as a glTF's buffer.
  for (const auto& [file, checksum] : data_files(scene)) {
    if (changes.empty() && std::ranges::count(inputs, checksum, &InputFile::checksum) == 0)
      changes.push_back(file.string() + " has other contents");
  }
  return changes;
}

bool is_other_length_of_measured_wind(const Recording& recording, const Scene& scene) {
  return !scene.experiment.wind.file.empty() &&
         recorded_experiment(recording.file()).run.duration != scene.experiment.run.duration;
}

std::string run_identity(const Scene& scene, Backend backend) {
  std::string text = fmt::format("{} {}\n", version(), name_of(backend));
  for (const auto& [key, value] : settings_of_run(scene.experiment, scene.inputs))
    text += fmt::format("{}={}\n", key, value);
  for (const InputFile& input : data_files(scene)) text += input.checksum;
  // A measured wind's peak and running mean are those of the part that the run spans.
  if (!scene.experiment.wind.file.empty()) text += fmt::to_string(scene.experiment.run.duration);
  return sha256_of_text(text);
}

Recovery recover_recording(const std::filesystem::path& path) {
  if (OutputClaim::is_held(path))
    throw InputError(path.string() + ": its run is still writing it, and will close it");
  OutputClaim::clear_abandoned_drafts(full_path(path).parent_path());
  const Recovery found = [&] {
    const Recording recording(path);
    return Recovery{recording.file().is_unclosed(), recording.frames()};
  }();
  if (!found.was_open) return found;
  hdf5::File file = hdf5::File::take_over(path);
  for (const std::string& series : file.all_series())
    file.shorten(series, file.shape(clock_of(series)).front());
  file.flush();
  return found;
}

}  // namespace bough
