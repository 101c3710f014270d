// TreeQSM's models in a MAT file: structs at any depth, version 2.0's loose variables, or bare matrices.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/trees/mat_file.h"
#include "sim/import/trees/tree_qsm.h"

namespace bough {
namespace {

// In the order of a bare matrix's columns.
struct Part {
  std::string_view name, old_name;
  std::size_t width;
};
constexpr auto parts = std::to_array<Part>({{"radius", "rad", 1},
                                            {"length", "len", 1},
                                            {"start", "sta", 3},
                                            {"axis", "axe", 3},
                                            {"parent", "cpar", 1},
                                            {"extension", "cext", 1}});
constexpr std::size_t placed_columns = 10;
constexpr std::size_t most_columns = 40;
constexpr std::size_t parent_column = 8;

bool is_called(std::string_view name, const Part& part) {
  const std::string lower = lower_case(name);
  return lower == part.name || lower == part.old_name;
}

bool could_hold_cylinders(std::string_view name, std::size_t /*rows*/, std::size_t columns) {
  return (columns >= placed_columns && columns <= most_columns) ||
         std::ranges::any_of(parts, [&](const Part& part) { return is_called(name, part); });
}

// The parts side by side, as in a bare matrix. Empty if the scope is something else, such as the branches.
std::optional<MatMatrix> joined_parts(const TreeSource& source, const MatScope& scope) {
  std::array<const MatMatrix*, parts.size()> found{};
  for (std::size_t n = 0; n < parts.size(); ++n) {
    for (const MatMatrix& matrix : scope.matrices) {
      if (is_called(matrix.name, parts[n])) found[n] = &matrix;
    }
  }
  if (std::count(found.begin(), found.end() - 1, nullptr) > 0) return std::nullopt;

  MatMatrix table{scope.path, found.front()->values.size(), placed_columns};
  source.require_within_limit(table.rows);
  for (std::size_t n = 0; n < parts.size() && found[n] != nullptr; ++n) {
    const MatMatrix& part = *found[n];
    const bool upright = part.rows == table.rows;
    if (part.values.size() != table.rows * parts[n].width || (!upright && part.columns != table.rows)) {
      source.refuse(fmt::format("{} is {} x {}, but there are {} radii, so it should be {} x {}",
                                in_quotes(scope.path_to(part.name)), part.rows, part.columns, table.rows,
                                table.rows, parts[n].width));
    }
    for (std::size_t column = 0; column < parts[n].width; ++column) {
      for (std::size_t row = 0; row < table.rows; ++row)
        table.values.push_back(upright ? part(row, column) : part.values[column + row * part.rows]);
    }
  }
  table.values.resize(table.rows * placed_columns);
  return table;
}

bool is_count(double value) { return value >= 0 && value < 1e15 && value == std::floor(value); }

// Told from other wide matrices by its parents: a root, and mostly other rows.
bool is_bare_table(const MatMatrix& matrix) {
  if (matrix.columns < placed_columns || matrix.columns > most_columns) return false;
  std::size_t roots = 0;
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    const double parent = matrix(row, parent_column);
    if (!is_count(parent) || parent > static_cast<double>(matrix.rows)) return false;
    roots += parent == 0 ? 1 : 0;
  }
  return roots > 0 && 2 * roots <= matrix.rows + 1;
}

ListedTree list_table(const TreeSource& source, const MatMatrix& table) {
  const ImportOptions& options = source.options();
  const std::string counted_in = table.name.empty() ? "row" : table.name + ", row";
  std::vector<QsmCylinder> cylinders;
  cylinders.reserve(table.rows);
  for (std::size_t row = 0; row < table.rows; ++row) {
    const auto vector = [&](std::size_t x) {
      return to_z_up({table(row, x), table(row, x + 1), table(row, x + 2)}, options.up_axis);
    };
    const double parent = table(row, parent_column);
    const double extension = table(row, parent_column + 1);
    if (!is_count(parent)) {
      source.refuse(fmt::format("{} {}: the parent is {:g}; give another row's number, or 0 for the root",
                                counted_in, row + 1, parent));
    }
    const auto number = static_cast<int>(row + 1);
    cylinders.push_back({number, number, std::llround(parent),
                         is_count(extension) ? std::llround(extension) : 0,
                         options.radius_unit(1) * table(row, 0), options.length_unit(1) * table(row, 1),
                         options.length_unit(1) * vector(2), vector(5)});
  }
  return list_qsm(source, cylinders, counted_in);
}

std::vector<MatMatrix> tables_in(const TreeSource& source, std::vector<MatScope> scopes) {
  std::vector<MatMatrix> tables;
  for (const MatScope& scope : scopes) {
    if (std::optional<MatMatrix> table = joined_parts(source, scope)) tables.push_back(std::move(*table));
  }
  // Old files hold the same cylinders both ways.
  if (!tables.empty()) return tables;
  for (MatScope& scope : scopes) {
    for (MatMatrix& matrix : scope.matrices) {
      matrix.name = scope.path_to(matrix.name);
      if (is_bare_table(matrix)) tables.push_back(std::move(matrix));
    }
  }
  return tables;
}

// Two stems cannot stand in one place.
bool are_fits_of_one_tree(const ListedTree& a, const ListedTree& b) {
  constexpr double scatter = 0.1;  // m, between fits of a thin stem
  if (a.cylinders.empty() || b.cylinders.empty()) return false;
  const Cylinder& first = a.cylinders.front().shape;
  const Cylinder& second = b.cylinders.front().shape;
  const Vec3 apart = first.start - second.start;
  return std::hypot(apart.x, apart.y) < first.radius + second.radius + scatter;
}

std::vector<ListedTree> read_tree_qsm_mat(TreeSource& source) {
  std::vector<std::string> names;
  std::vector<MatMatrix> tables = tables_in(source, read_mat_file(source, could_hold_cylinders, names));
  if (tables.empty()) {
    source.refuse(
        fmt::format("this MAT file holds no TreeQSM model among its variables {}. Save a struct with the "
                    "fields radius, length, "
                    "start, axis and parent, or a matrix with those columns",
                    in_quotes(fmt::format("{}", fmt::join(names, ", ")))));
  }
  // TreeQSM's select_optimum saves its choice as OptQSM.
  std::ranges::stable_partition(
      tables, [](const MatMatrix& table) { return lower_case(table.name).starts_with("opt"); });
  std::vector<ListedTree> trees;
  for (const MatMatrix& table : tables) {
    source.require_within_limit(table.rows);
    ListedTree tree;
    try {
      tree = list_table(source, table);
    } catch (const InputError& error) {
      tree.fault = error.what();
    }
    tree.is_alternative = std::ranges::any_of(
        trees, [&](const ListedTree& earlier) { return are_fits_of_one_tree(earlier, tree); });
    trees.push_back(std::move(tree));
  }
  return trees;
}

}  // namespace

extern constinit const TreeFormat tree_qsm_mat_format{
    .name = "TreeQSM MAT",
    .hallmark = "cylinders in a MAT file of version 5 to 7.3",
    .resemblance = [](TreeSource& source) { return is_mat_file(source.bytes()) ? 1.0 : 0.0; },
    .read = read_tree_qsm_mat};

}  // namespace bough
