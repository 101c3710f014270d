#include "sim/import/tree_qsm.h"

#include <fmt/core.h>

#include <algorithm>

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
                              given.parent == 0 ? std::nullopt : std::optional(given.parent),
                              {.start = given.start, .end = given.start + span, .radius = given.radius}});
  }
  rescaled.report("axis_length", "scaled axes to unit length, and kept the cylinders' stated lengths",
                  tree.counted_in, tree.repairs);
  warn_if_cut_short(cylinders, tree);
  return tree;
}

}  // namespace bough
