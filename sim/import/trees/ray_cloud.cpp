// The tree files of raycloudtools: a line of names, then a line for each tree. A line holds the tree's own
// attributes, if any, and then its nodes. Each node but the root ends a cylinder of its radius.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/import/trees/cylinder_table.h"
#include "sim/import/trees/tree_format.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"x"}, {"y"}, {"z"}, {"radius"}, {"parent_id"}});

struct Layout {
  std::size_t tree_cells = 0, node_cells = 0;
  std::array<int, columns.size()> places{};  // within a node
  std::array<double, 4> units{};             // m, of x, y, z and radius
};

double unit_of(const TreeSource& source, std::string_view name, int line, double otherwise) {
  const std::string_view unit = unit_in_name(name);
  if (const std::optional<double> metres = unit.empty() ? otherwise : metres_in(unit)) return *metres;
  source.refuse(fmt::format("line {}: in column {}, the unit {} is unknown; use m, cm, mm, in or ft", line,
                            in_quotes(name), in_quotes(unit)));
}

Layout layout_of(const TreeSource& source, const TableHeader& header) {
  Cells names = header.cells;
  while (!names.empty() && names.back().empty()) names.pop_back();
  // A node starts at x. The tree's own attributes may share a name with a node's.
  const std::vector<int> x = places_named(names, columns.front());
  Layout layout{x.empty() ? 0 : static_cast<std::size_t>(x.back())};
  layout.node_cells = names.size() - layout.tree_cells;
  for (std::size_t n = 0; n < columns.size(); ++n) {
    const std::vector<int> places = places_named(std::span(names).subspan(layout.tree_cells), columns[n]);
    if (places.empty()) {
      source.refuse(
          fmt::format("line {}: a node needs x,y,z,radius and parent_id, but has no {}. A file of trunks "
                      "alone has no branches",
                      header.line, columns[n].name));
    }
    layout.places[n] = places.front();
  }
  for (std::size_t n = 0; n < layout.units.size(); ++n) {
    const bool follows_x = n == 1 || n == 2;
    layout.units[n] = unit_of(source, names[layout.tree_cells + layout.places[n]], header.line,
                              follows_x ? layout.units[0] : 1);
  }
  return layout;
}

struct Node {
  Vec3 position;
  double radius, parent;
};

std::vector<Node> nodes_in(const TreeSource& source, const Layout& layout, const Cells& cells, int line) {
  if (cells.size() <= layout.tree_cells || (cells.size() - layout.tree_cells) % layout.node_cells != 0) {
    source.refuse(fmt::format(
        "line {}: its {} values do not make whole nodes of {} each; check that the file was saved whole",
        line, cells.size(), layout.node_cells));
  }
  const ImportOptions& options = source.options();
  std::vector<Node> nodes;
  for (std::size_t first = layout.tree_cells; first < cells.size(); first += layout.node_cells) {
    const auto number = [&](std::size_t column) {
      const std::string_view cell = cells[first + layout.places[column]];
      const std::optional<double> value = parse_number(cell);
      if (value && std::isfinite(*value)) return *value;
      source.refuse(fmt::format("line {}, node {}: {} is {}, which is not a finite number; correct it", line,
                                nodes.size(), columns[column].name, in_quotes(cell)));
    };
    const auto length = [&](std::size_t column) {
      return options.length_unit(layout.units[column]) * number(column);
    };
    nodes.push_back({to_z_up({length(0), length(1), length(2)}, options.up_axis),
                     options.radius_unit(layout.units[3]) * number(3), number(4)});
  }
  return nodes;
}

ListedTree list_nodes(const TreeSource& source, const std::vector<Node>& nodes, int line) {
  ListedTree tree{.counted_in = fmt::format("line {}, node", line)};
  for (int n = 0; n < std::ssize(nodes); ++n) {
    const Node& node = nodes[n];
    if (node.parent == -1) continue;
    if (node.parent < 0 || node.parent >= static_cast<double>(nodes.size()) ||
        node.parent != std::floor(node.parent)) {
      source.refuse(fmt::format("{} {}: its parent_id is {:g}, but the tree's nodes are 0 to {}; correct it",
                                tree.counted_in, n, node.parent, nodes.size() - 1));
    }
    const auto parent = static_cast<int>(node.parent);
    // Stems that leave the root together share its place, and are joined there.
    tree.cylinders.push_back(
        {n,
         n,
         nodes[parent].parent == -1 ? std::nullopt : std::optional(parent),
         {.start = nodes[parent].position, .end = node.position, .radius = node.radius}});
  }
  return tree;
}

std::vector<ListedTree> read_ray_cloud(TreeSource& source) {
  const TableHeader header = find_header(source.text(), columns);
  const Layout layout = layout_of(source, header);
  RowScanner scanner(source.text(), header.separator);
  while (scanner.line() <= header.line) scanner.skip_line();

  std::vector<ListedTree> trees;
  std::size_t count = 0;
  int bare_roots = 0;
  for (Cells cells; !scanner.done();) {
    const int line = scanner.line();
    if (comment_mark_length(scanner.peek_line()) > 0) {
      scanner.skip_line();
      continue;
    }
    if (!scanner.read_row(cells))
      source.refuse(fmt::format("line {}: a quote is not closed; remove it", line));
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    source.require_within_limit(count += cells.size() / layout.node_cells);
    try {
      ListedTree tree = list_nodes(source, nodes_in(source, layout, cells, line), line);
      bare_roots += tree.cylinders.empty() ? 1 : 0;
      if (!tree.cylinders.empty()) trees.push_back(std::move(tree));
    } catch (const InputError& error) {
      trees.push_back({.fault = error.what()});
    }
  }
  if (trees.empty())
    source.refuse("no tree with a branch follows the header; check that the file was saved whole");
  if (bare_roots > 0)
    trees.front().warnings.push_back(
        fmt::format("{} of the file's trees are a root alone, and are left out", bare_roots));
  return trees;
}

double resembles_ray_cloud(TreeSource& source) {
  const TableHeader header = find_header(source.text(), columns);
  // A table with a row for each node or cylinder has ids, or lengths, before its coordinates.
  const bool has_rows = !places_named(header.cells, {"id", true, "axis_x ax dx"}).empty();
  const std::vector<int> x = places_named(header.cells, columns.front());
  const bool has_nodes =
      !x.empty() && std::ranges::count(places_named(header.cells, columns[3]), x.back() + 3) > 0;
  return has_rows || !has_nodes || has_a_node_in_each_row(source.text())
             ? 0
             : header.matches / static_cast<double>(columns.size());
}

}  // namespace

extern constinit const TreeFormat ray_cloud_format{
    .name = "raycloudtools",
    .hallmark = "a line of x,y,z,radius,parent_id nodes for each tree",
    .resemblance = resembles_ray_cloud,
    .read = read_ray_cloud,
    .has_no_end_mark = true};

}  // namespace bough
