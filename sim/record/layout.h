#pragma once

// What the writer and the reader of recordings must agree on. docs/recording.md lists the whole layout.

#include <functional>

#include "core/checksum.h"
#include "core/hdf5_file.h"
#include "core/ranks.h"
#include "sim/config/experiment.h"
#include "sim/models/parameters.h"
#include "sim/tree/stand.h"

namespace bough {

inline constexpr int recording_format = 1;

// Chunks hold this many frames, or this many halved a few times.
inline constexpr std::size_t longest_chunk = 64;

// What the cheap models read during the spin-up is kept under this, at the same paths.
inline constexpr std::string_view spin_up_prefix = "spin_up/";

// Where a stand is kept. A scattered one is under /stands, and its datasets have an axis of copies. A tree
// that was planted by itself is under /trees, with no such axis and with its base added to its geometry.
struct StandGroup {
  std::string name;
  bool is_scattered = false;
  std::size_t copies = 1;

  static StandGroup of(const Stand& stand) {
    return {stand.tree.name, stand.is_scattered, stand.copies.size()};
  }

  std::string path() const { return (is_scattered ? "stands/" : "trees/") + name; }
  std::string model(std::string_view model) const { return path().append("/models/").append(model); }
  std::string station_wind(ModelWind wind) const {
    constexpr std::array names{"wind", "local_wind", "empty_tunnel_wind"};
    return path().append("/stations/").append(names[static_cast<std::size_t>(wind)]);
  }
  // Of something that has this shape for one copy.
  hdf5::Shape shape(hdf5::Shape each = {}) const {
    if (is_scattered) each.insert(each.begin(), copies);
    return each;
  }
};

// A dataset that has so many values for each copy, one copy after another.
template <class T>
std::vector<T> read_each(const hdf5::File& file, const StandGroup& stand, const char* name, std::size_t each,
                         const std::optional<Portion>& some = {}) {
  const Portion copies = some.value_or(Portion{0, stand.copies});
  return stand.is_scattered ? file.read<T>(stand.path() + name, copies.first, copies.count, {each})
                            : file.read<T>(stand.path() + name, 0, copies.count * each);
}

// The copies must come in their order.
template <class T>
void write_each(hdf5::File& file, const StandGroup& stand, const char* name, const Portion& copies,
                const std::vector<T>& values, const std::string& units) {
  const std::size_t each = values.size() / copies.count;
  file.write_rows(stand.path() + name, values, stand.shape({each}), copies.first,
                  stand.is_scattered ? copies.count : each, units);
}

template <class Item, class Getter>
auto column_of(const std::vector<Item>& items, Getter getter) {
  std::vector<std::decay_t<std::invoke_result_t<Getter, const Item&>>> column;
  column.reserve(items.size());
  for (const Item& item : items) column.push_back(std::invoke(getter, item));
  return column;
}

// Writes a vector of structs as one dataset for each member.
template <class Item>
class Columns {
 public:
  Columns(hdf5::File& file, std::string group, const std::vector<Item>& items, const Vec3& base)
      : file_(file), group_(std::move(group)), items_(items), base_(base) {}

  template <class Getter>
  void write(const char* name, Getter getter, const char* units = "1") const {
    file_.write(group_ + "/" + name, column_of(items_, getter), units);
  }

  void write_positions(const char* name, Vec3 Item::* member) const {
    write(name, [&](const Item& item) { return base_ + item.*member; }, "m");
  }

 private:
  hdf5::File& file_;
  std::string group_;
  const std::vector<Item>& items_;
  Vec3 base_;
};

// One dataset for each.
void write_parameters(hdf5::File& file, const std::string& group, const Parameters& parameters);
// Empty if there is no such group.
Parameters read_parameters(const hdf5::File& file, const std::string& group);

// Where a recording, a fit or a mode file came from. Its paths start from its own folder.

// Says which Bough, experiment and inputs.
hdf5::File with_origin(hdf5::File file, const Experiment& experiment, std::span<const InputFile> inputs);

std::filesystem::path folder_of(const hdf5::File& file);
// These give full paths.
std::vector<InputFile> recorded_inputs(const hdf5::File& file);
Experiment recorded_experiment(const hdf5::File& file);

}  // namespace bough
