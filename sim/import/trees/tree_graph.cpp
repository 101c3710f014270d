// The table `cyls` of treegraph, within its JSON file or saved from that by pandas. A cylinder starts at its
// own node p1, and its axis points back toward the base, to the node p2.

#include <fmt/core.h>

#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/text.h"
#include "sim/import/trees/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>(
    {{"p1"}, {"p2"}, {"sx"}, {"sy"}, {"sz"}, {"ax"}, {"ay"}, {"az"}, {"radius"}, {"length"}});
constexpr int node = 0;
constexpr int parent_node = 1;
constexpr int start = 2;
constexpr int axis = 5;
constexpr int radius = 8;
constexpr int length = 9;
constexpr std::string_view cylinders_key = "\"cyls\":";

Cylinder from_far_end(const Vec3& far_end, const Vec3& back, double own_length, double own_radius) {
  return {.start = far_end + (back == Vec3{} ? back : own_length * normalized(back)),
          .end = far_end,
          .radius = own_radius};
}

ListedTree read_table(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  const ImportOptions& options = source.options();
  const PointColumns far_end(table, start, options);
  const double radius_unit = radius_unit_of(table, radius, options);
  const double length_unit = length_unit_of(table, length, options);
  ListedTree tree;
  for (int row = 0; row < table.rows(); ++row) {
    if (table.number(row, length) < 0) table.refuse_cell(row, length, "it is negative; correct it");
    const Vec3 back{table.number(row, axis), table.number(row, axis + 1), table.number(row, axis + 2)};
    tree.cylinders.push_back(
        {table.line_of(row), table.whole_number(row, node), table.whole_number(row, parent_node),
         from_far_end(far_end(row), to_z_up(back, options.up_axis), length_unit * table.number(row, length),
                      radius_unit * table.number(row, radius))});
  }
  return tree;
}

bool is_json(std::string_view text) {
  return trimmed(text.substr(0, 100)).starts_with('{') && text.find(cylinders_key) != std::string_view::npos;
}

// The rest of the file holds the whole point cloud, and Python's NaN, which is not JSON. The table is a text
// that is JSON again: for each column, the values by their rows' labels.
nlohmann::json table_in_json(TreeSource& source) try {
  const std::string_view text = source.text();
  std::istringstream rest{std::string(text.substr(text.find(cylinders_key) + cylinders_key.size()))};
  nlohmann::json value;
  rest >> value;
  return nlohmann::json::parse(value.get<std::string>());
} catch (const nlohmann::json::exception&) {
  source.refuse("its \"cyls\" is not a table as treegraph writes it; check that the file was saved whole");
}

ListedTree read_json(TreeSource& source) {
  const nlohmann::json table = table_in_json(source);
  for (const TableColumn& column : columns) {
    if (!table.contains(column.name) || !table[column.name].is_object() || table[column.name].empty())
      source.refuse(
          fmt::format("its \"cyls\" has no column {}; run treegraph again", in_quotes(column.name)));
  }
  const nlohmann::json& nodes = table[columns[node].name];
  source.require_within_limit(nodes.size());
  const ImportOptions& options = source.options();
  ListedTree tree{.counted_in = "cyls, row"};
  for (auto row = nodes.begin(); row != nodes.end(); ++row) {
    const auto number = [&](int column) {
      const nlohmann::json& values = table[columns[column].name];
      const auto value = values.find(row.key());
      if (value != values.end() && value->is_number() && std::abs(value->get<double>()) < 1e15 &&
          (column != length || value->get<double>() >= 0))
        return value->get<double>();
      source.refuse(fmt::format("cyls, row {}: its {} is missing or impossible; run treegraph again",
                                in_quotes(row.key()), columns[column].name));
    };
    const auto vector = [&](int x) {
      return to_z_up({number(x), number(x + 1), number(x + 2)}, options.up_axis);
    };
    const double label = parse_number(row.key()).value_or(0);
    tree.cylinders.push_back(
        {std::abs(label) < 1e9 ? static_cast<int>(label) : 0, std::llround(number(node)),
         std::llround(number(parent_node)),
         from_far_end(options.length_unit(1) * vector(start), vector(axis),
                      options.length_unit(1) * number(length), options.radius_unit(1) * number(radius))});
  }
  return tree;
}

// It lists cylinders branch by branch, so a parent that comes later is no fault to report.
void put_in_order(std::vector<ListedCylinder>& entries) {
  std::multimap<std::int64_t, std::size_t> children;
  std::vector<std::size_t> order;
  for (std::size_t n = 0; n < entries.size(); ++n) {
    if (const std::optional<std::int64_t>& parent = entries[n].parent_id) {
      children.emplace(*parent, n);
    } else {
      order.push_back(n);
    }
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    const auto [first, last] = children.equal_range(entries[order[next]].id);
    for (auto child = first; child != last; ++child) order.push_back(child->second);
    children.erase(first, last);
  }
  for (const auto& [parent, n] : children) order.push_back(n);
  std::vector<ListedCylinder> ordered;
  ordered.reserve(order.size());
  for (const std::size_t n : order) ordered.push_back(entries[n]);
  entries = std::move(ordered);
}

std::vector<ListedTree> read_tree_graph(TreeSource& source) {
  ListedTree tree = is_json(source.text()) ? read_json(source) : read_table(source);
  root_at_lowest_node(tree.cylinders);
  put_in_order(tree.cylinders);
  return {std::move(tree)};
}

}  // namespace

extern constinit const TreeFormat tree_graph_format{
    .name = "treegraph",
    .hallmark = "the columns p1,p2,sx,sy,sz,ax,ay,az,radius,length",
    .resemblance =
        [](TreeSource& source) { return is_json(source.text()) ? 1 : header_match(source.text(), columns); },
    .read = read_tree_graph};

}  // namespace bough
