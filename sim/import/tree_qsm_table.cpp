// TreeQSM's cylinders as text. It writes no header, or one with a single name for each vector; tools that
// pass its tables on name every column.

#include <algorithm>
#include <array>

#include "sim/import/cylinder_table.h"
#include "sim/import/tree_qsm.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({
    {"radius", true, "rad"},
    {"length", true, "len"},
    {"start_x", true, "start_point_x start1 sx sta1 x"},
    {"start_y", true, "start_point_y start2 sy sta2 y"},
    {"start_z", true, "start_point_z start3 sz sta3 z"},
    {"axis_x", true, "axis_direction_x axis1 ax axe1 dx"},
    {"axis_y", true, "axis_direction_y axis2 ay axe2 dy"},
    {"axis_z", true, "axis_direction_z axis3 az axe3 dz"},
    {"parent", true, "parent_id cpar"},
    {"extension", false, "extension_id cext"},
    {"id", false, "cyl_id cylinder_id"},
});
constexpr int radius = 0;
constexpr int length = 1;
constexpr int start = 2;
constexpr int axis = 5;
constexpr int parent = 8;
constexpr int extension = 9;
constexpr int id = 10;
constexpr auto placed_columns = std::span(columns).first<extension + 1>();

bool is_named(std::string_view text) { return header_match(text, columns) == 1; }

// Whether the first numbers could be a cylinder, under no header that puts the radius elsewhere.
bool is_placed(std::string_view text) {
  const TableHeader row = find_row_of_numbers(text, placed_columns.size() / 2);
  if (row.cells.size() < placed_columns.size()) return false;
  const auto is_count = [&](int column) {
    const double number = parse_number(row.cells[column]).value_or(-1);
    return number >= 0 && number == std::floor(number);
  };
  const auto axis_part = [&](int n) { return parse_number(row.cells[axis + n]).value_or(0); };
  const TableHeader header = find_header(text, columns);
  const bool is_out_of_place =
      header.matches >= 3 && places_named(header.cells, columns[radius]) != std::vector{radius};
  return is_count(parent) && is_count(extension) &&
         Vec3{axis_part(0), axis_part(1), axis_part(2)} != Vec3{} && !is_out_of_place;
}

// Any table of ten numbers can pass the look at its first row.
void require_a_tree(const TreeSource& source, std::span<const QsmCylinder> cylinders) {
  const auto linked = std::ranges::count_if(
      cylinders, [&](const QsmCylinder& c) { return c.parent > 0 && c.parent <= std::ssize(cylinders); });
  if (2 * (linked + 1) > std::ssize(cylinders)) return;
  source.refuse(
      "this table has no known header, and is not TreeQSM's, since its ninth column does not hold the rows' "
      "parents. "
      "Name its columns id,parent,x0,y0,z0,x1,y1,z1,radius; to a point cloud, fit cylinders first");
}

std::vector<ListedTree> read_tree_qsm_table(TreeSource& source) {
  const bool named = is_named(source.text()) || !is_placed(source.text());
  const Table table = named ? Table(source.file(), source.text(), columns, most_cylinders)
                            : Table(source.file(), source.text(), placed_columns, most_cylinders, ByPlace{});
  const ImportOptions& options = source.options();
  const PointColumns start_of(table, start, options);
  const double radius_unit = radius_unit_of(table, radius, options);
  const double length_unit = length_unit_of(table, length, options);

  std::vector<QsmCylinder> cylinders;
  cylinders.reserve(table.rows());
  for (int row = 0; row < table.rows(); ++row) {
    const Vec3 direction{table.number(row, axis), table.number(row, axis + 1), table.number(row, axis + 2)};
    cylinders.push_back({.place = table.line_of(row),
                         .id = named && table.has(id) ? table.whole_number(row, id) : row + 1,
                         .parent = table.whole_number(row, parent),
                         .extension = table.has(extension) ? table.whole_number(row, extension) : 0,
                         .radius = radius_unit * table.number(row, radius),
                         .length = length_unit * table.number(row, length),
                         .start = start_of(row),
                         .axis = to_z_up(direction, options.up_axis)});
  }
  if (!named) require_a_tree(source, cylinders);
  return {list_qsm(source, cylinders, "line")};
}

}  // namespace

extern constinit const TreeFormat tree_qsm_table_format{
    .name = "TreeQSM text",
    .hallmark = "rows of radius, length, start (3), axis (3), parent, extension",
    .resemblance =
        [](TreeSource& source) {
          constexpr double likely = 0.6;  // so that a header with one name wrong is still reported as such
          return std::max(header_match(source.text(), columns), is_placed(source.text()) ? likely : 0);
        },
    .read = read_tree_qsm_table,
    .has_no_end_mark = true};

}  // namespace bough
