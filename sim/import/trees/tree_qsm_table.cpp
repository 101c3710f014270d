// TreeQSM's cylinders as text. It writes no header, or one with a single name for each vector; tools that
// pass its tables on name every column.

#include <algorithm>
#include <array>

#include "core/table.h"
#include "sim/import/trees/cylinder_table.h"
#include "sim/import/trees/tree_qsm.h"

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
constexpr int fewest_numbers = 5;  // in a row, so that a damaged one is still found

// TreeQSM's own header, in its own order.
constexpr auto fields = std::to_array<TableColumn>({columns[radius],
                                                    columns[length],
                                                    {"start_point", true, "start sta"},
                                                    {"axis_direction", true, "axis axe"},
                                                    columns[parent],
                                                    columns[extension],
                                                    columns[id]});
constexpr std::array first_column_of_field{radius, length, start, axis, parent, extension, id};

using Places = std::array<ColumnPlace, columns.size()>;

bool is_named(std::string_view text) { return header_match(text, columns) == 1; }

// The cells of the line under the header, if that is not yet the first row.
Cells units_under(std::string_view text, const TableHeader& header, int first_row) {
  RowScanner lines(text, header.separator);
  while (lines.line() <= header.line) lines.skip_line();
  return lines.line() < first_row ? split_header(lines.peek_line(), header.separator) : Cells{};
}

// Where a header puts the fields that it names. A vector's one name stands over three cells of each row.
Places places_under(const TableHeader& header, std::span<const std::string> units) {
  const Cells& names = header.cells;
  Places places;
  int place = 0;
  for (std::size_t cell = 0; cell < names.size(); ++cell) {
    const std::string& name = names[cell];
    const auto* field = std::ranges::find_if(
        fields, [&](const TableColumn& f) { return !places_named({&name, 1}, f).empty(); });
    const int column = field == fields.end() ? -1 : first_column_of_field[field - fields.begin()];
    const int width = column == start || column == axis ? 3 : 1;
    const std::size_t under = units.size() == names.size() ? cell : place;
    const bool has_unit_under =
        unit_in_name(name).empty() && units.size() >= names.size() && under < units.size();
    const std::string unit(has_unit_under ? unit_in_cell(units[under]) : unit_in_name(name));
    for (int n = 0; n < width && column >= 0; ++n) {
      if (places[column + n].place < 0) places[column + n] = {place + n, unit};
    }
    place += width;
    // A spreadsheet pads or repeats that name.
    for (int n = 1;
         n < width && cell + 1 < names.size() && (names[cell + 1].empty() || names[cell + 1] == name); ++n)
      ++cell;
  }
  return places;
}

// By a header that names all the fields, or else in TreeQSM's order, unless a header contradicts that.
std::optional<Places> places_in(std::string_view text, const TableHeader& row) {
  const TableHeader header = find_header(text, fields);
  const bool has_header = header.matches >= 2 && header.line < row.line;
  Places places = has_header ? places_under(header, units_under(text, header, row.line)) : Places{};
  const auto is_found = [](const ColumnPlace& column) { return column.place >= 0; };
  if (std::ranges::all_of(std::span(places).first<parent + 1>(), is_found)) return places;

  const TableHeader by_column = find_header(text, columns);
  const bool names_columns = by_column.matches >= 3;
  if (names_columns && places[radius].place != radius) return std::nullopt;
  for (int column = 0; column <= extension; ++column) {
    const std::vector<int> named = places_named(by_column.cells, columns[column]);
    const bool is_a_part = column >= start && column < parent && named.size() == 1;
    if (names_columns && is_a_part)
      places[column] = {named.front(), std::string(unit_in_name(by_column.cells[named.front()]))};
    if (names_columns && is_found(places[column]) && places[column].place != column) return std::nullopt;
    places[column].place = column;
  }
  return places;
}

// Those places, if the first numbers in them could be a cylinder.
std::optional<Places> placed_columns(std::string_view text) {
  const TableHeader row = find_row_of_numbers(text, fewest_numbers);
  const std::optional<Places> places = places_in(text, row);
  if (!places || std::ranges::max(*places, {}, &ColumnPlace::place).place >= std::ssize(row.cells))
    return std::nullopt;
  const auto number = [&](int column, double otherwise) {
    const int place = (*places)[column].place;
    return place < 0 ? 0 : parse_number(row.cells[place]).value_or(otherwise);
  };
  const auto is_index = [&](int column) {
    return number(column, -2) >= -1 && number(column, -2) == std::floor(number(column, -2));
  };
  const bool has_axis = Vec3{number(axis, 0), number(axis + 1, 0), number(axis + 2, 0)} != Vec3{};
  return is_index(parent) && is_index(extension) && has_axis ? places : std::nullopt;
}

// Any table of ten numbers can pass the look at its first row.
void require_a_tree(const TreeSource& source, std::span<const QsmCylinder> cylinders) {
  const int first = std::ranges::count(cylinders, -1, &QsmCylinder::parent) > 0 ? 0 : 1;
  const auto linked = std::ranges::count_if(cylinders, [&](const QsmCylinder& c) {
    return c.parent >= first && c.parent <= std::ssize(cylinders);
  });
  if (2 * (linked + 1) > std::ssize(cylinders)) return;
  source.refuse(
      "this table has no known header, and is not TreeQSM's, since its ninth column does not hold the rows' "
      "parents. "
      "Name its columns id,parent,x0,y0,z0,x1,y1,z1,radius; to a point cloud, fit cylinders first");
}

std::vector<ListedTree> read_tree_qsm_table(TreeSource& source) {
  const std::optional<Places> places = is_named(source.text()) ? std::nullopt : placed_columns(source.text());
  const Table table = places ? Table(source.file(), source.text(), columns, most_cylinders, *places)
                             : Table(source.file(), source.text(), columns, most_cylinders);
  const ImportOptions& options = source.options();
  // TreeQSM's header gives the start no unit of its own.
  const PointColumns start_of(table, start, options, stated_unit(table, length));
  const double radius_unit = radius_unit_of(table, radius, options);
  const double length_unit = length_unit_of(table, length, options);

  std::vector<QsmCylinder> cylinders;
  cylinders.reserve(table.rows());
  for (int row = 0; row < table.rows(); ++row) {
    const Vec3 direction{table.number(row, axis), table.number(row, axis + 1), table.number(row, axis + 2)};
    cylinders.push_back({.place = table.line_of(row),
                         .id = table.has(id) ? table.whole_number(row, id) : row + 1,
                         .parent = table.whole_number(row, parent),
                         .extension = table.has(extension) ? table.whole_number(row, extension) : 0,
                         .radius = radius_unit * table.number(row, radius),
                         .length = length_unit * table.number(row, length),
                         .start = start_of(row),
                         .axis = to_z_up(direction, options.up_axis)});
  }
  if (places && !table.has(id)) require_a_tree(source, cylinders);
  return {list_qsm(source, cylinders, "line")};
}

}  // namespace

extern constinit const TreeFormat tree_qsm_table_format{
    .name = "TreeQSM text",
    .hallmark = "rows of radius, length, start (3), axis (3), parent, extension",
    .resemblance =
        [](TreeSource& source) {
          constexpr double likely = 0.6;  // so that a header with one name wrong is still reported as such
          const bool is_likely =
              placed_columns(source.text()) || header_match(source.text(), fields) > likely;
          return std::max(header_match(source.text(), columns), is_likely ? likely : 0);
        },
    .read = read_tree_qsm_table,
    .has_no_end_mark = true};

}  // namespace bough
