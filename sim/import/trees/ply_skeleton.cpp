// A skeleton in a PLY file, as AdTree and others write it: vertices with radii, and edges in any direction.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "sim/import/trees/ply_file.h"
#include "sim/import/trees/tree_file.h"

namespace bough {
namespace {

struct Edge {
  int place;
  int from, to;
};

struct Graph {
  std::vector<Vec3> points;
  std::vector<Edge> edges;
  std::vector<double> radii;  // of the points, or else of the edges by their places
  bool edges_have_radii = false;
  std::string counted_in = "edge";
};

const PlyProperty* scalar(const PlyElement* element, std::initializer_list<std::string_view> names) {
  return element == nullptr ? nullptr : element->scalar(names);
}

const PlyProperty* radii_in(const PlyElement* element) {
  return scalar(element, {"radius", "scalar_radius"});
}
const PlyProperty* parents_in(const PlyElement* vertices) {
  return scalar(vertices, {"parent", "parent_id"});
}

void add_edge(const TreeSource& source, Graph& graph, std::size_t place, double from, double to) {
  for (const double end : {from, to}) {
    if (end >= 0 && end < static_cast<double>(graph.points.size()) && end == std::floor(end)) continue;
    source.refuse(fmt::format("{} {}: it names vertex {:g}, but they are 0 to {}; correct it",
                              graph.counted_in, place, end, graph.points.size() - 1));
  }
  graph.edges.push_back({static_cast<int>(place), static_cast<int>(from), static_cast<int>(to)});
}

void read_edges(const TreeSource& source, const PlyFile& file, Graph& graph) {
  const PlyElement* edges = file.element("edge");
  const PlyProperty* first = scalar(edges, {"vertex1", "v1", "source"});
  const PlyProperty* second = scalar(edges, {"vertex2", "v2", "target"});
  const PlyProperty* chains = edges == nullptr ? nullptr : edges->find({"vertex_indices", "vertex_index"});
  if (first != nullptr && second != nullptr) {
    for (std::size_t n = 0; n < first->values.size(); ++n)
      add_edge(source, graph, n, first->values[n], second->values[n]);
  } else if (chains != nullptr && chains->count_type) {
    std::size_t begin = 0;
    for (std::size_t n = 0; n < chains->list_ends.size(); begin = chains->list_ends[n++]) {
      for (std::size_t at = begin + 1; at < chains->list_ends[n]; ++at)
        add_edge(source, graph, n, chains->values[at - 1], chains->values[at]);
    }
  } else if (const PlyProperty* parents = parents_in(file.element("vertex"))) {
    graph.counted_in = "vertex";
    for (std::size_t n = 0; n < graph.points.size(); ++n) {
      if (parents->values[n] != -1) add_edge(source, graph, n, parents->values[n], static_cast<double>(n));
    }
  }
  if (graph.edges.empty())
    source.refuse("its edges join nothing; give each vertex1 and vertex2, or a list vertex_indices");
}

Graph read_graph(TreeSource& source) {
  PlyFile file(source);
  const PlyElement* vertices = file.element("vertex");
  const PlyElement* edges = file.element("edge");
  if (edges == nullptr && parents_in(vertices) == nullptr) {
    source.refuse(fmt::format("this PLY file is a point cloud, with no faces, and no edges with radii; {}",
                              mend_for_point_cloud));
  }
  const std::array axes{scalar(vertices, {"x"}), scalar(vertices, {"y"}), scalar(vertices, {"z"})};
  if (vertices == nullptr || std::ranges::count(axes, nullptr) > 0)
    source.refuse("its vertices need the properties x, y and z");
  const PlyProperty* radii = radii_in(edges) != nullptr ? radii_in(edges) : radii_in(vertices);
  if (radii == nullptr)
    source.refuse("neither its vertices nor its edges have a property \"radius\"; add one");
  source.require_within_limit(std::max(vertices->count - 1, edges == nullptr ? 0 : edges->count));
  file.read_values();

  const ImportOptions& options = source.options();
  Graph graph{.radii = radii->values, .edges_have_radii = radii == radii_in(edges)};
  for (double& radius : graph.radii) radius *= options.radius_unit(1);
  for (std::size_t n = 0; n < vertices->count; ++n) {
    graph.points.push_back(
        options.length_unit(1) *
        to_z_up({axes[0]->values[n], axes[1]->values[n], axes[2]->values[n]}, options.up_axis));
  }
  read_edges(source, file, graph);
  if (graph.edges_have_radii && graph.counted_in != "edge")
    source.refuse("its edges have radii, but name no vertices");
  return graph;
}

// Connected cylinders, from their root.
struct SkeletonPiece {
  std::vector<ListedCylinder> cylinders;
  std::string fault;  // as in ListedTree

  const Cylinder& first() const { return cylinders.front().shape; }
};

bool is_finite(const Vec3& point) { return std::isfinite(norm(point)); }

// Walks out from the root of each connected piece, and so finds the edges' directions.
class Walk {
 public:
  Walk(const TreeSource& source, const Graph& graph)
      : source_(source),
        graph_(graph),
        edges_at_(graph.points.size()),
        came_from_(graph.points.size(), unseen) {
    for (const Edge& edge : graph.edges) {
      if (edge.from == edge.to) continue;
      edges_at_[edge.from].push_back(&edge);
      edges_at_[edge.to].push_back(&edge);
    }
  }

  std::vector<SkeletonPiece> pieces() && {
    std::vector<SkeletonPiece> pieces;
    std::vector<bool> found(graph_.points.size());
    for (int vertex = 0; vertex < std::ssize(found); ++vertex) {
      if (!found[vertex] && !edges_at_[vertex].empty())
        pieces.push_back(walk_from(root_among(piece_of(vertex, found))));
    }
    return pieces;
  }

 private:
  static constexpr int unseen = -2;

  static int other_end(const Edge& edge, int vertex) { return edge.from == vertex ? edge.to : edge.from; }

  double radius_at(int vertex) const {
    return graph_.radii[graph_.edges_have_radii ? edges_at_[vertex].front()->place : vertex];
  }

  std::vector<int> piece_of(int first, std::vector<bool>& found) const {
    std::vector<int> piece{first};
    found[first] = true;
    for (std::size_t next = 0; next < piece.size(); ++next) {
      const int vertex = piece[next];
      for (const Edge* edge : edges_at_[vertex]) {
        const int other = other_end(*edge, vertex);
        if (!found[other]) piece.push_back(other);
        found[other] = true;
      }
    }
    return piece;
  }

  // The lowest of the thick vertices, as a twig may hang lower still.
  int root_among(const std::vector<int>& piece) const {
    double thickest = 0;
    for (const int vertex : piece) thickest = std::max(thickest, radius_at(vertex));
    return std::ranges::min(piece, {}, [&](int vertex) {
      return std::tuple(!is_finite(graph_.points[vertex]), radius_at(vertex) < thickest / 2,
                        graph_.points[vertex].z);
    });
  }

  // A side branch keeps its own radius, since the vertex that it leaves has the stem's.
  double radius_of(const Edge& edge, int from, int to) const {
    if (graph_.edges_have_radii) return graph_.radii[edge.place];
    const bool is_side_branch = std::ranges::any_of(edges_at_[from], [&](const Edge* sibling) {
      const int end = other_end(*sibling, from);
      return end != came_from_[from] && graph_.radii[end] > graph_.radii[to];
    });
    return is_side_branch ? graph_.radii[to] : (graph_.radii[from] + graph_.radii[to]) / 2;
  }

  std::string fault_of_vertex(int vertex) const {
    return source_.fault(fmt::format("vertex {}: a coordinate is not a finite number; correct it", vertex));
  }

  static void keep_first(std::string& fault, std::string another) {
    if (fault.empty()) fault = std::move(another);
  }

  // It goes on past a fault, since the piece's place says which tree has that.
  SkeletonPiece walk_from(int root) {
    if (!is_finite(graph_.points[root])) throw InputError(fault_of_vertex(root));
    SkeletonPiece piece;
    auto& [cylinders, fault] = piece;
    came_from_[root] = -1;
    for (std::ptrdiff_t next = -1; next < std::ssize(cylinders); ++next) {
      const int from = next < 0 ? root : static_cast<int>(cylinders[next].id);
      const Vec3 start = next < 0 ? graph_.points[root] : cylinders[next].shape.end;
      for (const Edge* edge : edges_at_[from]) {
        const int to = other_end(*edge, from);
        // Some writers list each edge in both directions.
        if (to == came_from_[from] || came_from_[to] == from) continue;
        if (came_from_[to] != unseen) {
          keep_first(fault, fault_of_cycle(*edge, from, to));
          continue;
        }
        came_from_[to] = from;
        const bool is_sound = is_finite(graph_.points[to]);
        if (!is_sound) keep_first(fault, fault_of_vertex(to));
        cylinders.push_back({edge->place,
                             to,
                             next < 0 ? std::nullopt : std::optional(from),
                             {.start = start,
                              .end = is_sound ? graph_.points[to] : start,
                              .radius = radius_of(*edge, from, to)}});
      }
    }
    return piece;
  }

  std::string fault_of_cycle(const Edge& edge, int from, int to) const {
    return source_.fault(
        fmt::format("{} {}: it closes a cycle between vertices {} and {}; remove an edge of the cycle",
                    graph_.counted_in, edge.place, from, to));
  }

  const TreeSource& source_;
  const Graph& graph_;
  std::vector<std::vector<const Edge*>> edges_at_;
  std::vector<int> came_from_;
};

// A stout, upright piece that starts further beside a tree's base than above it stands on a slope.
bool is_uphill(const Cylinder& first, const Cylinder& neighbour) {
  const Vec3 offset = first.start - neighbour.start;
  return first.radius > neighbour.radius / 2 && first.direction().z > 0.8 &&
         offset.z < std::hypot(offset.x, offset.y);
}

// A piece that starts near the ground is a tree. Any other has broken off the nearest one.
std::vector<ListedTree> trees_of(std::vector<SkeletonPiece> pieces, const Graph& graph) {
  constexpr double near_the_ground = 0.1;  // of the height of all
  Bounds bounds;
  for (const SkeletonPiece& piece : pieces) {
    for (const ListedCylinder& entry : piece.cylinders) bounds.include(entry.shape.end);
    bounds.include(piece.first().start);
  }
  const auto level_of = [](const SkeletonPiece& piece) { return piece.first().start.z; };
  const double ground = level_of(*std::ranges::min_element(pieces, {}, level_of));
  std::vector<ListedTree> trees;
  const auto plant = [&](SkeletonPiece& piece) {
    trees.push_back({.cylinders = std::exchange(piece.cylinders, {}),
                     .counted_in = graph.counted_in,
                     .fault = piece.fault});
  };
  for (SkeletonPiece& piece : pieces) {
    if (level_of(piece) - ground <= near_the_ground * bounds.size().z) plant(piece);
  }
  if (trees.empty() || trees.size() > most_trees_in_a_file) return trees;
  std::erase_if(pieces, [](const SkeletonPiece& piece) { return piece.cylinders.empty(); });
  std::ranges::stable_sort(pieces, {}, level_of);
  for (SkeletonPiece& piece : pieces) {
    ListedTree& nearest = *std::ranges::min_element(trees, {}, [&](const ListedTree& tree) {
      return norm(tree.cylinders.front().shape.start - piece.first().start);
    });
    if (trees.size() <= most_trees_in_a_file && is_uphill(piece.first(), nearest.cylinders.front().shape)) {
      plant(piece);
    } else {
      nearest.cylinders.insert(nearest.cylinders.end(), piece.cylinders.begin(), piece.cylinders.end());
      if (nearest.fault.empty()) nearest.fault = piece.fault;
    }
  }
  return trees;
}

std::vector<ListedTree> read_ply_skeleton(TreeSource& source) {
  const Graph graph = read_graph(source);
  std::vector<SkeletonPiece> pieces = Walk(source, graph).pieces();
  if (pieces.empty()) source.refuse("each of its edges joins a vertex to itself");
  return trees_of(std::move(pieces), graph);
}

}  // namespace

extern constinit const TreeFormat ply_skeleton_format{
    .name = "PLY skeleton",
    .hallmark = "vertices, edges and radii",
    .resemblance = [](TreeSource& source) { return PlyFile::is_one(source) ? 1.0 : 0.0; },
    .read = read_ply_skeleton};

}  // namespace bough
