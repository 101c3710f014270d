#include "sim/import/mesh/structure.h"

#include <fmt/core.h>

namespace bough {

int Structure::add_cylinder(const Cylinder& cylinder, std::optional<ElementKind> starts) {
  int part = cylinder.parent < 0 ? -1 : part_of_cylinder[cylinder.parent];
  if (starts) {
    parts.push_back({{part, part < 0 ? 0 : parts[part].element.level + 1, *starts, cylinder.start}});
    part = static_cast<int>(parts.size()) - 1;
  }
  parts[part].element.direction = normalized(cylinder.end - parts[part].element.pivot);
  parts[part].cylinder = static_cast<int>(cylinders.size());
  cylinders.push_back(cylinder);
  part_of_cylinder.push_back(part);
  return parts[part].cylinder;
}

int Structure::add_leaf(int cylinder, ElementKind kind, const Vec3& pivot, const Vec3& direction,
                        double area) {
  const int parent = part_of_cylinder[cylinder];
  parts.push_back({{parent, parts[parent].element.level + 1, kind, pivot, direction}, cylinder, area});
  return static_cast<int>(parts.size()) - 1;
}

void Structure::explain(int first_part, int object, KindFrom kind_from, ParentFrom parent_from) {
  for (int part = first_part; part < std::ssize(parts); ++part) {
    MeshElement& element = parts[part].element;
    element.object = object;
    element.kind_from =
        part > first_part && element.kind == ElementKind::crown ? KindFrom::swelling : kind_from;
    element.parent_from = part > first_part ? ParentFrom::weld : parent_from;
  }
}

void Structure::report(std::string_view kind, int count, std::string_view change) {
  if (count > 0)
    repairs.push_back({std::string(kind), count, fmt::format("{} ({} in the file)", change, count)});
}

}  // namespace bough
