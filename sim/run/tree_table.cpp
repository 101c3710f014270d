#include "sim/run/tree_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace bough {

std::string tree_table(const Scene& scene) {
  const bool has_leaves = std::ranges::any_of(
      scene.origins, [](const TreeOrigin& origin) { return own_leaf_area(origin.cylinders) > 0; });
  const bool has_twigs = std::ranges::any_of(scene.origins, [](const TreeOrigin& origin) {
    return std::ranges::max(origin.cylinders, {}, &Cylinder::twig_area).twig_area > 0;
  });
  // The column marks a tree as repaired, so one that was left as it came must not gain it.
  const bool is_repaired =
      std::ranges::none_of(std::views::iota(std::size_t{0}, scene.stands.size()), [&](std::size_t n) {
        const TreeSection& tree = scene.experiment.trees[n];
        return tree.repair == RepairLevel::minimal && !tree.file.empty() && !scene.origins[n].is_as_meant;
      });
  const bool has_several = scene.stands.size() > 1;
  std::string text =
      fmt::format("id,parent,x0,y0,z0,x1,y1,z1,radius{}{}{}{}\n", is_repaired ? ",stiffness_factor" : "",
                  has_leaves ? ",leaf_area" : "", has_several ? ",tree" : "", has_twigs ? ",twig_area" : "");
  const auto out = std::back_inserter(text);
  int id = 0;
  for (std::size_t n = 0; n < scene.stands.size(); ++n) {
    const int root = id;
    for (const Cylinder& cylinder : scene.origins[n].cylinders) {
      const Vec3 start = scene.stands[n].base() + cylinder.start;
      const Vec3 end = scene.stands[n].base() + cylinder.end;
      fmt::format_to(out, "{},{},{},{},{},{},{},{},{}", id++,
                     cylinder.parent < 0 ? -1 : root + cylinder.parent, start.x, start.y, start.z, end.x,
                     end.y, end.z, cylinder.radius);
      if (is_repaired) fmt::format_to(out, ",{}", cylinder.stiffness_factor);
      if (has_leaves) fmt::format_to(out, ",{}", cylinder.leaf_area);
      if (has_several) fmt::format_to(out, ",{}", n);
      if (has_twigs) fmt::format_to(out, ",{}", cylinder.twig_area);
      text += '\n';
    }
  }
  return text;
}

}  // namespace bough
