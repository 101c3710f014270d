#include "sim/import/trees/assembly.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "sim/tree/nearest.h"

namespace bough {
namespace {

struct LoosePiece {
  std::vector<int> members;  // the root first
  int nearest = -1;          // to its root, of the cylinders joined so far
  double gap = Bounds::far;  // m
};

std::vector<LoosePiece> pieces_of(const Skeleton& wood) {
  std::vector<LoosePiece> pieces;
  std::vector<std::size_t> piece_of(wood.size());
  for (int index = 0; index < std::ssize(wood); ++index) {
    const int parent = wood[index].parent;
    piece_of[index] = parent < 0 ? pieces.size() : piece_of[parent];
    if (parent < 0) pieces.emplace_back();
    pieces[piece_of[index]].members.push_back(index);
  }
  return pieces;
}

constexpr double negligible = 1e-6;             // m: a length or radius below this counts as zero
constexpr double largest_coordinate = 1e9;      // m: beyond any map grid, and far from overflow
constexpr double nearest_map_coordinate = 1e4;  // m
constexpr double least_gap = 1e-3;              // m: less is rounding

// Each step leaves `places_` in step with `wood_`, so that faults and repairs can name their rows.
class Assembler {
 public:
  Assembler(const std::filesystem::path& file, const ListedTree& listed, std::vector<Repair>& repairs)
      : file_(file), listed_(listed), repairs_(repairs) {}

  Skeleton assemble() && {
    const std::vector<ListedCylinder>& entries = listed_.cylinders;
    for (const ListedCylinder& entry : entries) check_sizes(entry);
    link(entries);
    report("child_before_parent", put_parents_first(),
           "moved cylinders ahead of children listed before them");
    remove_zero_lengths();
    fill_zero_radii();
    join_pieces();
    put_parents_first();
    if (!listed_.is_as_meant) report_gaps();
    report_map_coordinates();
    return std::move(wood_);
  }

 private:
  int size() const { return static_cast<int>(wood_.size()); }

  [[noreturn]] void refuse(int place, std::string_view cause) const {
    throw InputError(fmt::format("{}: {} {}: {}", file_.string(), listed_.counted_in, place, cause));
  }

  void report(std::string_view kind, const Tally& tally, std::string_view change) {
    tally.report(kind, change, listed_.counted_in, repairs_);
  }

  void check_sizes(const ListedCylinder& entry) const {
    const Cylinder& shape = entry.shape;
    const double sum = norm(shape.start) + norm(shape.end) + std::abs(shape.radius);
    if (std::isnan(sum) || sum > 2 * largest_coordinate) {
      refuse(entry.place,
             "a coordinate or the radius is not a number, or is beyond any map; give it in metres, or remove "
             "the row");
    }
    if (shape.radius < 0) {
      refuse(entry.place, fmt::format("the radius is negative ({} m); correct it, or give 0 if it is unknown",
                                      shape.radius));
    }
    if (shape.leaf_area < 0) refuse(entry.place, "the leaf area is negative; give 0 for bare wood");
    if (shape.twig_area < 0) refuse(entry.place, "the twig area is negative; give 0 for none");
    if (shape.stiffness_factor <= 0) {
      refuse(entry.place, fmt::format("the stiffness factor is {}; give a positive one, or 1 for plain wood",
                                      shape.stiffness_factor));
    }
  }

  void link(std::span<const ListedCylinder> entries) {
    std::unordered_map<std::int64_t, int> index_of;
    index_of.reserve(entries.size());
    for (const ListedCylinder& entry : entries) {
      if (const auto [earlier, is_new] = index_of.emplace(entry.id, size()); !is_new) {
        refuse(entry.place, fmt::format("id {} was already used on {} {}; give each cylinder its own id, and "
                                        "each tree its own file",
                                        entry.id, listed_.counted_in, places_[earlier->second]));
      }
      wood_.push_back(entry.shape);
      wood_.back().source = size() - 1;
      places_.push_back(entry.place);
    }
    for (int index = 0; index < size(); ++index) {
      const std::optional<std::int64_t>& parent_id = entries[index].parent_id;
      const auto parent = parent_id ? index_of.find(*parent_id) : index_of.end();
      wood_[index].parent = parent != index_of.end() ? parent->second : parent_id ? lost_parent : -1;
    }
  }

  // Keeps the listed cylinders in that order. The parent of each must be among them.
  void keep(std::span<const int> order) {
    std::vector<int> new_index(wood_.size());
    for (int place = 0; place < std::ssize(order); ++place) new_index[order[place]] = place;
    Skeleton wood;
    std::vector<int> places;
    wood.reserve(order.size());
    for (const int index : order) {
      Cylinder& cylinder = wood.emplace_back(wood_[index]);
      if (cylinder.parent >= 0) cylinder.parent = new_index[cylinder.parent];
      places.push_back(places_[index]);
    }
    wood_ = std::move(wood);
    places_ = std::move(places);
  }

  // Moves a cylinder only as far as it must: to just before the first of its descendants.
  Tally put_parents_first() {
    Tally moved;
    std::vector<int> order;
    std::vector<int> reached_from(wood_.size(), -1);
    for (int first = 0; first < size(); ++first) {
      const auto placed = std::ssize(order);
      int index = first;
      for (; index >= 0 && reached_from[index] < 0; index = wood_[index].parent) {
        reached_from[index] = first;
        order.push_back(index);
        if (index != first) moved.add(places_[index]);
      }
      if (index >= 0 && reached_from[index] == first) {
        refuse(places_[index],
               fmt::format("this cylinder is its own ancestor, in a cycle through its parent on {} "
                           "{}; correct a parent, so that they lead to the root",
                           listed_.counted_in, places_[wood_[index].parent]));
      }
      std::reverse(order.begin() + placed, order.end());
    }
    if (moved.count > 0) keep(order);
    return moved;
  }

  void remove_zero_lengths() {
    Tally removed;
    std::vector<int> kept;
    for (int index = 0; index < size(); ++index) {
      int& parent = wood_[index].parent;
      if (parent >= 0 && wood_[parent].length() < negligible) parent = wood_[parent].parent;
      if (wood_[index].length() < negligible) {
        removed.add(places_[index]);
        if (parent >= 0) wood_[parent].leaf_area += wood_[index].leaf_area;
      } else {
        kept.push_back(index);
      }
    }
    if (kept.empty())
      refuse(removed.first_place, "every cylinder ends where it starts; check the columns of the ends");
    if (removed.count > 0) keep(kept);
    report("zero_length", removed,
           "removed cylinders of no length, and passed their children to their parents");
  }

  void fill_zero_radii() {
    double thinnest = Bounds::far;
    for (const Cylinder& cylinder : wood_) {
      if (cylinder.radius >= negligible) thinnest = std::min(thinnest, cylinder.radius);
    }
    if (std::isinf(thinnest))
      refuse(places_.front(), "every cylinder's radius is zero; give the radii in metres");

    Tally filled;
    std::vector<double> thickest_child(wood_.size(), thinnest);
    for (int index = size() - 1; index >= 0; --index) {
      Cylinder& cylinder = wood_[index];
      if (cylinder.radius < negligible) {
        cylinder.radius = thickest_child[index];
        filled.add(places_[index]);
      }
      if (cylinder.parent >= 0) {
        thickest_child[cylinder.parent] = std::max(thickest_child[cylinder.parent], cylinder.radius);
      }
    }
    report("zero_radius", filled,
           "gave cylinders of no radius that of their thickest child, or at a tip the tree's smallest");
  }

  void join_pieces() {
    std::vector<int> roots;
    for (int index = 0; index < size(); ++index) {
      if (wood_[index].parent >= 0) continue;
      if (std::ssize(roots) == most_pieces) {
        refuse(places_[index],
               fmt::format("the cylinders fall into more than the limit of {} unconnected pieces; check "
                           "that each parent is another row's id",
                           most_pieces));
      }
      roots.push_back(index);
    }
    const int base = likeliest_base(wood_, roots);
    Tally extra_roots;
    Tally orphans;
    for (const int root : roots) {
      if (root != base) (wood_[root].parent == lost_parent ? orphans : extra_roots).add(places_[root]);
    }
    if (wood_[base].parent == lost_parent) {
      report("missing_root", {1, places_[base]},
             "took as the root a cylinder whose parent is not in the file");
    }
    join_to_nearest_wood(wood_, base);
    report("missing_parent", orphans, "joined cylinders whose parent is not in the file to the nearest wood");
    report("extra_root", extra_roots, "joined further roots to the nearest wood");
  }

  void report_gaps() {
    Tally bridged;
    double widest = 0;
    for (int index = 1; index < size(); ++index) {
      const double gap = gap_to_parent(wood_, index);
      if (gap > least_gap) bridged.add(places_[index]);
      widest = std::max(widest, gap);
    }
    report("gap", bridged,
           fmt::format("bridged gaps of up to {:.3g} m between cylinders and their parents with rigid links",
                       widest));
  }

  void report_map_coordinates() {
    const Vec3& base = wood_.front().start;
    if (norm(base) < nearest_map_coordinate) return;
    repairs_.push_back(
        {"map_coordinates", size(),
         fmt::format("measured the tree from its base, which the file has at the map coordinates "
                     "[{:.3f}, {:.3f}, {:.3f}]",
                     base.x, base.y, base.z)});
  }

  static constexpr int lost_parent = -2;  // the file names a parent that it does not hold

  const std::filesystem::path& file_;
  const ListedTree& listed_;
  std::vector<Repair>& repairs_;
  Skeleton wood_;
  std::vector<int> places_;
};

}  // namespace

double distance_to_axis(const Vec3& point, const Cylinder& cylinder) {
  return norm(point - nearest_on_axis(cylinder, point));
}

double gap_to_parent(const Skeleton& wood, int child) {
  return gap_to_bark(wood[wood[child].parent], wood[child].start);
}

int likeliest_base(const Skeleton& wood, std::span<const int> roots) {
  double thickest = 0;
  for (const int root : roots) thickest = std::max(thickest, wood[root].radius);
  return std::ranges::min(roots, {}, [&](int root) {
    return std::tuple(wood[root].radius < thickest / 2, wood[root].start.z, -wood[root].radius);
  });
}

// Prim's algorithm, so that a limb broken in two places is joined piece to piece.
void join_to_nearest_wood(Skeleton& wood, int base) {
  std::vector<LoosePiece> loose = pieces_of(wood);
  auto next = std::ranges::find(loose, base, [](const LoosePiece& piece) { return piece.members.front(); });
  while (!loose.empty()) {
    const LoosePiece joined = std::move(*next);
    loose.erase(next);
    wood[joined.members.front()].parent = joined.nearest;
    for (const int member : joined.members) {
      for (LoosePiece& piece : loose) {
        const double gap = distance_to_axis(wood[piece.members.front()].start, wood[member]);
        if (gap >= piece.gap) continue;
        piece.gap = gap;
        piece.nearest = member;
      }
    }
    next = std::ranges::min_element(loose, {}, &LoosePiece::gap);
  }
}

Skeleton assemble(const std::filesystem::path& file, const ListedTree& listed, std::vector<Repair>& repairs) {
  return Assembler(file, listed, repairs).assemble();
}

}  // namespace bough
