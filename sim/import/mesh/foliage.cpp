#include "sim/import/mesh/structure.h"

#include <algorithm>

namespace bough {
namespace {

// Of the plant's size: cards shorter than these are leaves, whatever holds them.
constexpr double shortest_strand = 0.05, shortest_branch_card = 0.2;
constexpr double strand_aspect = 7;

Vec3 mean_of(std::span<const Vec3> points) {
  Vec3 sum;
  for (const Vec3& point : points) sum += point;
  return sum / static_cast<double>(points.size());
}

class FoliageHanger {
 public:
  FoliageHanger(const MeshModel& model, std::span<SortedPiece> pieces,
                std::vector<const std::vector<int>*> groups, Structure& structure)
      : model_(model), pieces_(pieces), groups_of_cylinder_(std::move(groups)), structure_(structure) {}

  void hang() {
    add_crowns();
    const WoodIndex wood(structure_.cylinders);
    find_root_flares(wood);
    const auto cylinders = structure_.cylinders.size();
    add_fronds(wood);
    if (cylinders == structure_.cylinders.size()) return add_leaves(wood, wood);
    add_leaves(wood, WoodIndex(structure_.cylinders));
  }

 private:
  // Empty if any will do.
  std::function<bool(int)> bearers_of(const SortedPiece& sorted) const {
    // A piece with no area cannot be hung from something still, which has no cylinders.
    if (sorted.ruling.parent < 0 || sorted.area == 0) return {};
    return [this, group = sorted.ruling.parent](int cylinder) {
      return cylinder < std::ssize(groups_of_cylinder_) &&
             std::ranges::count(*groups_of_cylinder_[cylinder], group) > 0;
    };
  }

  static ParentFrom parent_from(const SortedPiece& sorted, bool touches) {
    if (sorted.ruling.parent >= 0) return ParentFrom::rule;
    return touches ? ParentFrom::contact : ParentFrom::nearest;
  }

  void bind(const SortedPiece& sorted, int part, int cylinder) {
    for (const auto& [vertex, point] : sorted.piece->vertices) {
      structure_.part_of_vertex[vertex] = part;
      structure_.bindings[vertex] = Binding::to(cylinder);
    }
  }

  // A crown that no wood reaches into gets an unseen bough, so that the wind pushes where the crown is.
  void add_crowns() {
    if (std::ranges::count(pieces_, PieceKind::crown, &SortedPiece::kind) == 0) return;
    const WoodIndex wood(structure_.cylinders);
    for (const SortedPiece& crown : pieces_) {
      if (crown.kind != PieceKind::crown) continue;
      const Vec3 centre = crown.bounds.centre();
      int bearer = wood.nearest(centre, bearers_of(crown)).cylinder;
      const Vec3 pivot = nearest_on_axis(wood[bearer], centre);
      const auto part = static_cast<int>(structure_.parts.size());
      if (norm(centre - pivot) < 0.1 * crown.bounds.longest_side()) {
        structure_.add_leaf(bearer, ElementKind::crown, pivot, wood[bearer].direction(), crown.area);
      } else {
        bearer = structure_.add_cylinder({bearer, pivot, centre, 0.7 * wood[bearer].radius, 1, crown.area},
                                         ElementKind::crown);
      }
      bind(crown, part, bearer);
      structure_.explain(part, crown.piece->node, crown.reason,
                         parent_from(crown, crown.bounds.contains(pivot)));
    }
  }

  // A collar round the foot of a stem is too stubby to pass for a tube, but it is bark all the same.
  void find_root_flares(const WoodIndex& wood) {
    constexpr double widest_flare = 10;  // across, in radii of the stem
    int flares = 0;
    for (SortedPiece& ring : pieces_) {
      if (ring.kind != PieceKind::card || !ring.is_ring || ring.tissue == Tissue::leaf || ring.ruling.kind)
        continue;
      const auto [stem, gap] = wood.nearest(ring.bounds.centre());
      const Vec3& foot = structure_.parts[structure_.part_of_cylinder[stem]].element.pivot;
      const double radius = wood[stem].radius;
      if (gap > 0 || ring.bounds.longest_side() > widest_flare * radius ||
          ring.bounds.low.z > foot.z + radius)
        continue;
      ring.kind = PieceKind::trim;
      ++flares;
    }
    structure_.report("root_flare", flares,
                      "took collars round the foot of a stem as bark, which adds no stiffness");
  }

  static bool must_bend(const SortedPiece& sorted) {
    return sorted.ruling.kind == ElementKind::frond || sorted.ruling.kind == ElementKind::wood;
  }

  // m, for each piece: of its stem and those that rise near that, with all that is nearest their wood.
  std::vector<double> plant_sizes(const WoodIndex& wood) const {
    constexpr double widest_foot = 0.3;  // of a stem's size, within which another is of its plant
    Skeleton stems;
    std::vector<int> stem_of_cylinder;
    stem_of_cylinder.reserve(structure_.cylinders.size());
    for (const Cylinder& cylinder : structure_.cylinders) {
      stem_of_cylinder.push_back(cylinder.parent < 0 ? static_cast<int>(stems.size())
                                                     : stem_of_cylinder[cylinder.parent]);
      if (cylinder.parent < 0) stems.push_back({.start = cylinder.start, .end = cylinder.start});
    }
    std::vector<Bounds> bounds(stems.size());
    for (std::size_t n = 0; n < stems.size(); ++n) bounds[n].include(stems[n].start);
    std::vector<int> stem_of_piece(pieces_.size());
    for (std::size_t n = 0; n < pieces_.size(); ++n) {
      if (pieces_[n].kind == PieceKind::ground) continue;
      if (stems.size() > 1)
        stem_of_piece[n] = stem_of_cylinder[wood.nearest(pieces_[n].bounds.centre()).cylinder];
      bounds[stem_of_piece[n]].include(pieces_[n].bounds);
    }
    const WoodIndex feet(std::move(stems));
    std::vector<double> sizes;
    sizes.reserve(bounds.size());
    for (int n = 0; n < std::ssize(bounds); ++n) {
      Bounds plant = bounds[n];
      for (const WoodIndex::Hit& hit : feet.within(feet[n].start, widest_foot * bounds[n].longest_side()))
        plant.include(bounds[hit.cylinder]);
      sizes.push_back(plant.longest_side());
    }
    return gathered(sizes, stem_of_piece);
  }

  static bool may_bend(const SortedPiece& sorted, double plant_size) {
    if (sorted.kind != PieceKind::card || sorted.area == 0 || sorted.is_surely_leaf()) return false;
    const Card& card = sorted.card;
    const double shortest = card.length > strand_aspect * card.width() ? shortest_strand
                            : card.is_slender()                        ? shortest_frond
                                                                       : shortest_branch_card;
    return must_bend(sorted) || card.length > shortest * plant_size;
  }

  // Returns whether it became one. With `is_last_try`, it need not touch.
  bool add_frond(SortedPiece& sorted, const WoodIndex& wood, bool is_last_try) {
    Grip grip = grip_of(*sorted.piece, sorted.card, wood, bearers_of(sorted));
    const bool is_held = grip.touches || (is_last_try && (sorted.card.is_slender() || must_bend(sorted)));
    if (!is_held || (grip.is_by_middle && !must_bend(sorted))) return false;
    if (grip.hold.base.points.empty()) grip.hold = hold_along(*sorted.piece, sorted.card.axis);
    sorted.kind = PieceKind::spine;
    if (!sorted.ruling.kind) sorted.reason = KindFrom::long_card;
    add_limb(sorted, spine_of(sorted, grip.hold), grip.cylinder, parent_from(sorted, grip.touches),
             structure_);
    return true;
  }

  // Round by round, so that a strand made of several cards hangs link by link.
  void add_fronds(const WoodIndex& solid_wood) {
    constexpr int most_rounds = 8;
    std::vector<SortedPiece*> waiting;
    if (std::ranges::count(pieces_, PieceKind::card, &SortedPiece::kind) == 0) return;
    const std::vector<double> sizes = plant_sizes(solid_wood);
    for (std::size_t n = 0; n < pieces_.size(); ++n) {
      if (may_bend(pieces_[n], sizes[n])) waiting.push_back(&pieces_[n]);
    }
    const std::size_t all = waiting.size();
    bool is_last_try = false;
    for (int round = 1; !waiting.empty(); ++round) {
      const WoodIndex wood(structure_.cylinders);
      const std::size_t added = std::erase_if(waiting, [&](SortedPiece* card) {
        // Wide cards overlap everywhere, and do not grow from each other.
        return (round == 1 || is_last_try || card->card.is_slender()) && add_frond(*card, wood, is_last_try);
      });
      if (is_last_try) break;
      is_last_try = added == 0 || round == most_rounds;
    }
    structure_.report("fronds", static_cast<int>(all - waiting.size()),
                      "gave long cards a spine to bend along");
  }

  // The middle of those of a leaf's points that are nearest the wood, and that wood.
  static std::pair<Vec3, WoodIndex::Hit> stalk_of(const SortedPiece& leaf, const WoodIndex& wood,
                                                  const std::function<bool(int)>& accepts) {
    constexpr std::size_t most_tried = 12;
    const std::vector<Vec3>& points = leaf.piece->points;
    WoodIndex::Hit best;
    for (std::size_t n = 0; n < points.size(); n += 1 + points.size() / most_tried) {
      if (const auto hit = wood.nearest(points[n], accepts, best.gap); hit.cylinder >= 0) best = hit;
    }
    const double margin = 0.15 * leaf.bounds.longest_side();
    // Wood that passes through a card holds it there.
    if (const auto hit = wood.nearest(leaf.card.centre, accepts, best.gap - margin); hit.cylinder >= 0)
      return {leaf.card.centre, hit};
    std::vector<Vec3> nearest;
    for (const Vec3& point : points) {
      if (gap_to_bark(wood[best.cylinder], point) <= best.gap + margin) nearest.push_back(point);
    }
    return {mean_of(nearest), best};
  }

  // A leaf that touches no wood may ride on a spine.
  void add_leaves(const WoodIndex& wood, const WoodIndex& with_spines) {
    for (const SortedPiece& leaf : pieces_) {
      if (leaf.kind != PieceKind::card && leaf.kind != PieceKind::trim && leaf.kind != PieceKind::rigid)
        continue;
      const std::function<bool(int)> accepts = bearers_of(leaf);
      const std::optional<Vec3>& given = model_.nodes[leaf.piece->node].leaf_pivot;
      const double reach = 0.5 * leaf.bounds.longest_side();
      auto [pivot, hit] =
          given ? std::pair(*given, wood.nearest(*given, accepts)) : stalk_of(leaf, wood, accepts);
      if (!given && hit.gap > reach && &wood != &with_spines)
        std::tie(pivot, hit) = stalk_of(leaf, with_spines, accepts);
      if (leaf.kind == PieceKind::trim) {
        bind(leaf, structure_.part_of_cylinder[hit.cylinder], hit.cylinder);
        continue;
      }
      const Vec3 outward = mean_of(leaf.piece->points) - pivot;
      // A card that lies along its twig has no nearer side.
      const bool has_side = norm(outward) > 1e-3 * leaf.bounds.longest_side();
      const bool is_rigid = leaf.kind == PieceKind::rigid;
      const int part =
          structure_.add_leaf(hit.cylinder, is_rigid ? ElementKind::rigid : ElementKind::leaf, pivot,
                              has_side ? normalized(outward) : with_spines[hit.cylinder].direction(),
                              is_rigid ? 0 : leaf.one_sided_area());
      bind(leaf, part, hit.cylinder);
      structure_.explain(part, leaf.piece->node, leaf.reason, parent_from(leaf, hit.gap <= reach));
    }
  }

  const MeshModel& model_;
  std::span<SortedPiece> pieces_;
  std::vector<const std::vector<int>*> groups_of_cylinder_;
  Structure& structure_;
};

}  // namespace

void add_foliage(const MeshModel& model, std::span<SortedPiece> pieces,
                 std::vector<const std::vector<int>*> groups_of_cylinder, Structure& structure) {
  FoliageHanger(model, pieces, std::move(groups_of_cylinder), structure).hang();
}

int add_limb(const SortedPiece& sorted, const Limb& limb, int parent, ParentFrom parent_from,
             Structure& structure) {
  const auto first = static_cast<int>(structure.cylinders.size());
  const auto first_part = static_cast<int>(structure.parts.size());
  const ElementKind own = sorted.ruling.kind == ElementKind::rigid ? ElementKind::rigid
                          : sorted.kind == PieceKind::spine        ? ElementKind::frond
                                                                   : ElementKind::wood;
  for (std::size_t n = 0; n < limb.cylinders.size(); ++n) {
    Cylinder cylinder = limb.cylinders[n];
    cylinder.parent = n == 0 ? parent : first + cylinder.parent;
    const auto [starts_branch, is_in_crown] = limb.roles[n];
    const ElementKind kind = is_in_crown && n > 0 ? ElementKind::crown : own;
    structure.add_cylinder(cylinder, starts_branch ? std::optional(kind) : std::nullopt);
  }
  for (const auto& [vertex, point] : sorted.piece->vertices) {
    const int cylinder = first + limb.cylinder_of_point[point];
    structure.part_of_vertex[vertex] = structure.part_of_cylinder[cylinder];
    structure.bindings[vertex] = Binding::to(cylinder);
  }
  structure.explain(first_part, sorted.piece->node, sorted.reason, parent_from);
  return first;
}

Limb spine_of(const SortedPiece& sorted, const Hold& hold) {
  Limb limb = spine_of(*sorted.piece, sorted.card, hold, sorted.one_sided_area());
  const bool is_rigid = sorted.ruling.kind == ElementKind::rigid;
  if (!is_rigid && sorted.ruling.kind != ElementKind::wood) return limb;
  for (Cylinder& cylinder : limb.cylinders) {
    // A picture of wood drags as wood does.
    std::swap(cylinder.leaf_area, cylinder.twig_area);
    if (is_rigid) cylinder.stiffness_factor = rigid_stiffness_factor;
  }
  return limb;
}

}  // namespace bough
