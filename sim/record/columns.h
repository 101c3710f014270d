#pragma once

#include <functional>

#include "core/hdf5_file.h"

namespace bough {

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

}  // namespace bough
