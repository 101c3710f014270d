#include "sim/import/trees/tree_qsm.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/import/trees/assembly.h"

namespace bough {
namespace {

// A table has no end mark, but each cylinder names the next of its branch.
void warn_if_cut_short(std::span<const QsmCylinder> cylinders, ListedTree& tree) {
  const std::int64_t last = std::ranges::max(cylinders, {}, &QsmCylinder::id).id;
  const auto cut = std::ranges::find_if(cylinders, [&](const QsmCylinder& c) { return c.extension > last; });
  if (cut == cylinders.end()) return;
  tree.warnings.push_back(
      fmt::format("the file seems to be cut short: {} {} goes on into cylinder {}, but the last is {}; check "
                  "that it was saved whole",
                  tree.counted_in, cut->place, cut->extension, last));
}

// m, summed from each start to its parent's axis, if the parents count the rows from `first`.
double misfit(const std::vector<ListedCylinder>& entries, std::span<const QsmCylinder> cylinders, int first) {
  double sum = 0;
  for (std::int64_t row = 0; row < std::ssize(cylinders); ++row) {
    const std::int64_t parent = cylinders[row].parent - first;
    if (parent == row) return Bounds::far;
    if (parent < 0 || parent >= std::ssize(entries) || entries[parent].shape.length() == 0) continue;
    sum += distance_to_axis(entries[row].shape.start, entries[parent].shape);
  }
  return sum;
}

// Under a root of -1, either the ids say whether counting starts at 0, or else the tree's shape does.
void link_parents(std::span<const QsmCylinder> cylinders, ListedTree& tree) {
  const auto root = std::ranges::find(cylinders, -1, &QsmCylinder::parent);
  const bool may_count_from_zero = root != cylinders.end();
  std::int64_t row = 0;
  const bool ids_are_rows =
      std::ranges::all_of(cylinders, [&](const QsmCylinder& c) { return c.id == ++row; });
  const bool is_shifted = may_count_from_zero && ids_are_rows &&
                          misfit(tree.cylinders, cylinders, 0) <= misfit(tree.cylinders, cylinders, 1);
  const bool zero_is_a_row =
      is_shifted || (may_count_from_zero && std::ranges::count(cylinders, 0, &QsmCylinder::id) > 0);
  for (std::size_t n = 0; n < cylinders.size(); ++n) {
    const std::int64_t parent = cylinders[n].parent;
    if (parent != -1 && (parent != 0 || zero_is_a_row))
      tree.cylinders[n].parent_id = parent + (is_shifted ? 1 : 0);
  }
  if (is_shifted) {
    Tally{1, root->place}.report("counted_from_zero",
                                 "counted the rows from 0, since the root's parent is -1", tree.counted_in,
                                 tree.repairs);
  }
}

}  // namespace

ListedTree list_qsm(const TreeSource& source, std::span<const QsmCylinder> cylinders,
                    std::string counted_in) {
  constexpr double rounding = 5e-3;  // TreeQSM's text has three or four decimals
  ListedTree tree{.counted_in = std::move(counted_in)};
  tree.cylinders.reserve(cylinders.size());
  Tally rescaled;
  for (const QsmCylinder& given : cylinders) {
    if (given.length < 0) {
      source.refuse(fmt::format("{} {}: the length is negative ({:g} m); correct it", tree.counted_in,
                                given.place, given.length));
    }
    const double axis_length = norm(given.axis);
    if (axis_length != 0 && std::abs(axis_length - 1) > rounding) rescaled.add(given.place);
    const Vec3 span = axis_length == 0 ? Vec3{} : given.length / axis_length * given.axis;
    tree.cylinders.push_back({given.place,
                              given.id,
                              std::nullopt,
                              {.start = given.start, .end = given.start + span, .radius = given.radius}});
  }
  link_parents(cylinders, tree);
  rescaled.report("axis_length", "scaled axes to unit length, and kept the cylinders' stated lengths",
                  tree.counted_in, tree.repairs);
  warn_if_cut_short(cylinders, tree);
  return tree;
}

}  // namespace bough
