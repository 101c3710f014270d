#include "sim/import/trees/other_kinds.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/table_header.h"
#include "core/table_number.h"
#include "core/text.h"
#include "sim/import/maps/geo_tiff.h"
#include "sim/import/maps/stem_columns.h"
#include "sim/import/trees/mesh_companions.h"
#include "sim/import/wind/measured_wind.h"

namespace bough {
namespace {

struct MarkedKind {
  std::string_view mark, kind, mend;
};

constexpr auto marked_kinds = std::to_array<MarkedKind>({
    {"LASF", "a LAS or LAZ point cloud", mend_for_point_cloud},
    {"ASTM-E57", "an E57 point cloud", mend_for_point_cloud},
    {"# .PCD", "a PCD point cloud", mend_for_point_cloud},
    {"SIGNATURE QSMF", "arbor's own binary file", "save it as a table, with qsm_write(qsm, \"tree.csv\")"},
});

std::string mend_for_heightmap(const TreeSource& source) {
  return "Give a tree or an experiment, with --set terrain.heightmap=" + source.file().string();
}

}  // namespace

void refuse_other_binary_kinds(const TreeSource& source) {
  for (const auto& [mark, kind, mend] : marked_kinds) {
    if (source.bytes().starts_with(mark))
      source.refuse(fmt::format("this is {}, which Bough does not read; {}", kind, mend));
  }
  if (starts_as_tiff(source.bytes()))
    source.refuse("this is a TIFF, which looks like a heightmap and holds no tree. " +
                  mend_for_heightmap(source));
  refuse_mesh_companions(source);
}

std::optional<std::string> other_text_kind(TreeSource& source) {
  const std::string_view text = source.text();
  const std::string start = lower_case(text.substr(0, 2000));
  if (start.find("ncols") != std::string::npos && start.find("nrows") != std::string::npos)
    return "a heightmap, as an ESRI ASCII grid. " + mend_for_heightmap(source);
  if (start.starts_with("solid") && start.find("facet") != std::string::npos)
    return "an STL mesh. Save it as PLY, OBJ or glTF";
  if (const std::optional<int> line = stem_map_header_line(text)) {
    return fmt::format(
        "a stem map: line {} names where trees stand, but no cylinders. Plant it with an "
        "experiment that has the lines [[scatter]] and stem_map = \"{}\"",
        *line, source.file().filename().string());
  }
  if (looks_like_measured_wind(source.file())) return "a wind record, which belongs in wind.file";
  if (const std::optional<std::string> lack = lack_as_measured_wind(source.file()))
    return fmt::format("a wind record, but {}", *lack);
  return std::nullopt;
}

bool looks_like_point_cloud(std::string_view text) {
  const TableHeader row = find_row_of_numbers(text, 3);
  if (row.cells.empty() || !std::ranges::all_of(row.cells, [](const std::string& cell) {
        return cell.empty() || is_number(cell);
      }))
    return false;
  constexpr auto axes = std::to_array<TableColumn>({{"x"}, {"y"}, {"z"}});
  const TableHeader header = find_header(text, axes);
  if (header.matches < 3) return row.line == 1;
  return places_named(header.cells, {"radius", true, "parent parent_id"}).empty();
}

}  // namespace bough
