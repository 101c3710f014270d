#include <fmt/core.h>

#include "api/crossing.h"
#include "core/temporary_folder.h"
#include "sim/record/output.h"

namespace bough {
namespace {

// What the table's reader would mend is a slip in a program, so it is refused, and by its index.
void require_tree(std::span<const Segment> segments) {
  if (segments.empty()) throw InputError("there are no cylinders");
  const auto refuse = [](std::size_t index, const std::string& cause) {
    throw InputError(fmt::format("cylinder {} {}", index, cause));
  };
  for (std::size_t n = 0; n < segments.size(); ++n) {
    const auto& [parent, start, end, radius] = segments[n];
    if (parent < -1 || parent >= std::ssize(segments))
      refuse(n, fmt::format("has the parent {}, but that must be -1 for the root, or from 0 to {}", parent,
                            segments.size() - 1));
    if (!std::isfinite(norm(own_vector(start)) + norm(own_vector(end))))
      refuse(n, "has a start or an end that is not finite");
    if (!std::isfinite(radius) || radius <= 0)
      refuse(n, fmt::format("has a radius of {:g}, but needs one above zero", radius));
  }
  // Each walk toward the root marks its path, and stops at any that was walked before.
  std::vector<int> walked_by(segments.size(), -1);
  for (int first = 0; first < std::ssize(segments); ++first) {
    int n = first;
    for (; n >= 0 && walked_by[n] < 0; n = segments[n].parent) walked_by[n] = first;
    if (n >= 0 && walked_by[n] == first) refuse(n, "is its own ancestor");
  }
}

std::string table_of(std::span<const Segment> segments) {
  std::string text = "id,parent,x0,y0,z0,x1,y1,z1,radius\n";
  for (std::size_t n = 0; n < segments.size(); ++n) {
    const auto& [parent, start, end, radius] = segments[n];
    text += fmt::format("{},{},{},{},{},{},{},{},{}\n", n, parent, start.x, start.y, start.z, end.x, end.y,
                        end.z, radius);
  }
  return text;
}

}  // namespace

Cylinders::Cylinders(const std::vector<Segment>& segments) {
  with_public_errors([&] {
    require_tree(segments);
    struct Table {
      TemporaryFolder folder;
      std::filesystem::path file = folder.path() / "cylinders.csv";
    };
    const auto table = std::make_shared<Table>();
    path_ = {table, &table->file};
    write_bytes(*path_, table_of(segments));
  });
}

}  // namespace bough
