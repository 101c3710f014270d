#pragma once

// PLY files, as text or binary. Mesh libraries drop the edges and radii of a skeleton.

#include <initializer_list>

#include "core/table.h"
#include "sim/import/trees/tree_format.h"

namespace bough {

struct PlyProperty {
  std::string name;  // in lower case
  int type = 0;
  std::optional<int> count_type;  // of a list
  std::vector<double> values;
  std::vector<std::size_t> list_ends;  // among the values

  bool is_single_precision() const;
  // Of a colour: 255 for bytes, and 1 for real numbers.
  double full_scale() const;
};

struct PlyElement {
  std::string name;
  std::size_t count = 0;
  std::vector<PlyProperty> properties;

  // The first of these that it has, or null.
  const PlyProperty* find(std::initializer_list<std::string_view> names) const;
  // The same, unless it is a list.
  const PlyProperty* scalar(std::initializer_list<std::string_view> names) const;
};

class PlyFile {
 public:
  static bool is_one(TreeSource& source);

  // Reads only the header.
  explicit PlyFile(TreeSource& source);
  void read_values();

  // Null if there is none, or it is empty.
  const PlyElement* element(std::string_view name) const;

 private:
  void take_header_line(const Cells& words, int line);
  double next_value(int type);
  [[noreturn]] void refuse_item(std::string_view cause) const;

  TreeSource& source_;
  std::string encoding_;
  std::vector<PlyElement> elements_;
  std::string_view rest_;
  const PlyElement* reading_ = nullptr;
  std::size_t item_ = 0;
};

}  // namespace bough
