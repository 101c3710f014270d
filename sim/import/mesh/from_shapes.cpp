// structure_from_shapes: sorts pieces into wood and leaves, and hangs each from the wood that it touches.

#include <algorithm>

#include "sim/import/mesh/hierarchy.h"
#include "sim/import/mesh/structure.h"
#include "sim/tree/wood_index.h"

namespace bough {
namespace {

// So many cylinders to the mesh's height let a side branch hang near its true place on a straight trunk.
constexpr double cylinders_in_height = 12;
constexpr double crown_over_stem = 1.5;  // no branch is so many times as thick as the thickest stem
constexpr double slenderest_crown = 25;  // its length over its greatest radius

enum class Kind : std::uint8_t {
  wood,
  leaf,
  crown,
  trim,    // a sheet of bark, such as the cap of a cut branch
  ground,  // a level sheet under the plants
};

Tissue tissue_of(const Piece& piece) {
  const auto count = [&](Tissue tissue) { return std::ranges::count(piece.tissue_of_triangle, tissue); };
  if (count(Tissue::leaf) == std::ssize(piece.triangles)) return Tissue::leaf;
  return count(Tissue::wood) > 0 ? Tissue::wood : Tissue::unknown;
}

Vec3 mean_of(std::span<const Vec3> points) {
  Vec3 sum;
  for (const Vec3& point : points) sum += point;
  return sum / static_cast<double>(points.size());
}

bool lies_level(const Stick& stick) {
  const Vec3 span = stick.ends[1].centre - stick.ends[0].centre;
  return norm(span) > 8 * stick.limb.widest && stick.bounds.size().z < 0.35 * norm(span);
}

class ShapeReader {
 public:
  ShapeReader(const MeshModel& model, std::span<const Piece> pieces)
      : model_(model),
        pieces_(pieces),
        all_(bounds_of(model.surface.positions)),
        longest_(max(all_.size().z, all_.longest_side() / 4) / cylinders_in_height),
        structure_(model.surface.vertices()) {}

  Structure read() && {
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) sort_by_shape(piece);
    stand_blades();
    if (sticks_.empty()) return std::move(structure_);
    find_named_parents();
    find_solid_stems();
    doubt_up_axis();
    set_foliage_aside();
    find_named_parents();
    add_wood();
    add_crowns();
    add_leaves();
    structure_.report("ground", count(Kind::ground), "left out level sheets under the plants, as ground");
    return std::move(structure_);
  }

 private:
  struct Facts {
    Kind kind = Kind::wood;
    double area = 0;  // m^2; as a leaf, of one side
    bool is_closed = false, is_ball = false, is_ring = false;
  };

  int count(Kind kind) const { return static_cast<int>(std::ranges::count(facts_, kind, &Facts::kind)); }

  Stick& add_stick(int piece, const Shell& shell, const std::array<End, 2>& ends) {
    return sticks_.emplace_back(Stick{piece, ends, trace_limb(shell, ends[0], longest_),
                                      bounds_of(pieces_[piece].points), pieces_[piece].node});
  }

  void sort_by_shape(int index) {
    const Piece& piece = pieces_[index];
    const Shell shell(piece);
    Facts& facts = facts_.emplace_back(
        Facts{Kind::leaf, shell.area(), shell.is_closed(), shell.is_ball(), shell.is_ring()});
    if (model_.nodes[piece.node].leaf_pivot) return;
    if (!shell.is_sheet()) {
      facts.kind = Kind::wood;
      add_stick(index, shell, shell.ends());
      return;
    }
    const Bounds bounds = bounds_of(piece.points);
    const bool is_level = bounds.size().z < 0.05 * bounds.longest_side();
    const bool is_low = bounds.high.z < all_.low.z + 0.1 * all_.size().z;
    if (tissue_of(piece) == Tissue::wood) {
      facts.kind = Kind::trim;
    } else if (is_level && is_low && bounds.longest_side() > 0.25 * all_.longest_side()) {
      facts.kind = Kind::ground;
    }
  }

  // An upright card on the ground is a plant, unless it is small beside solid wood.
  void stand_blades() {
    const double least_height = sticks_.empty() ? 0 : 0.25 * all_.size().z;
    int blades = 0;
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      const Piece& piece = pieces_[index];
      if (facts_[index].kind == Kind::wood || model_.nodes[piece.node].leaf_pivot) continue;
      const Bounds bounds = bounds_of(piece.points);
      if (bounds.low.z > all_.low.z + 0.05 * all_.size().z || facts_[index].area == 0 ||
          bounds.size().z <= max(least_height, 0.3 * bounds.longest_side()))
        continue;
      const Shell shell(piece);
      const End foot = shell.foot();
      add_stick(index, shell, {foot, foot}).stands = true;
      facts_[index].kind = Kind::wood;
      ++blades;
    }
    structure_.report("flat_blades", blades,
                      "gave each card that stands on the ground a stalk about as stiff as a blade of grass");
  }

  // An object that is one stick hangs from the nearest object above it that has wood. An object of many, such
  // as all the twigs, says nothing of where each belongs.
  void find_named_parents() {
    std::vector<int> sticks_in(model_.nodes.size());
    for (const Stick& stick : sticks_) ++sticks_in[stick.node];
    std::vector<int> real_parent;
    real_parent.reserve(model_.nodes.size());
    for (const MeshNode& node : model_.nodes)
      real_parent.push_back(node.parent < 0 || sticks_in[node.parent] > 0 ? node.parent
                                                                          : real_parent[node.parent]);
    for (Stick& stick : sticks_)
      stick.named_parent = sticks_in[stick.node] == 1 ? real_parent[stick.node] : -1;
  }

  void find_solid_stems() {
    const auto blades = std::ranges::find(sticks_, true, &Stick::stands);
    const std::span solids(sticks_.begin(), blades);
    // Solids that are all high above standing cards are their flowers.
    const auto is_low = [&](const Stick& stick) { return stick.bounds.low.z < all_.centre().z; };
    if (blades != sticks_.end() && std::ranges::none_of(solids, is_low)) return;
    find_stems(solids, all_);
    for (Stick& stick : solids) {
      if (!stick.stands || lies_level(stick)) continue;
      const Shell shell(pieces_[stick.piece]);
      End foot = shell.foot();
      if (norm(stick.ends[1].centre - foot.centre) < norm(stick.ends[0].centre - foot.centre))
        std::swap(stick.ends[0], stick.ends[1]);
      stick.ends[0] = std::move(foot);
      stick.limb = trace_limb(shell, stick.ends[0], longest_);
    }
  }

  // A tree on its side stands on whichever twig is lowest, and would otherwise pass for a strange but upright
  // plant.
  void doubt_up_axis() {
    constexpr double most_slender = 300;  // a tree's size over the radius at its foot
    const Stick& largest =
        *std::ranges::max_element(sticks_, {}, [&](const Stick& stick) { return facts_[stick.piece].area; });
    const bool is_on_a_twig =
        largest.stands && !largest.ends[0].is_open &&
        largest.limb.cylinders.front().radius < largest.bounds.longest_side() / most_slender &&
        largest.limb.widest > 4 * largest.limb.cylinders.front().radius;
    if (!is_on_a_twig && (largest.stands || !lies_level(largest))) return;
    structure_.warnings.emplace_back(
        "the mesh seems to lie on its side, with a twig for its stem; set tree.up_axis, unless it really "
        "grows so");
  }

  void set_foliage_aside() {
    double thickest_stem = 0;
    for (const Stick& stick : sticks_) {
      if (stick.stands)
        thickest_stem =
            max(thickest_stem, std::ranges::max(stick.limb.cylinders, {}, &Cylinder::radius).radius);
    }
    // One material for the whole plant says nothing of its parts.
    const bool names_tell =
        std::ranges::count(model_.tissue_of_triangle, Tissue::leaf) < std::ssize(model_.tissue_of_triangle);
    for (const Stick& stick : sticks_) {
      const Tissue tissue = tissue_of(pieces_[stick.piece]);
      if (stick.stands || tissue == Tissue::wood) continue;
      Facts& facts = facts_[stick.piece];
      const bool is_pole =
          tissue != Tissue::leaf && stick.bounds.longest_side() > slenderest_crown * stick.limb.widest;
      if (facts.is_ball || (stick.limb.widest > crown_over_stem * thickest_stem && !is_pole)) {
        facts.kind = Kind::crown;
      } else if (names_tell && tissue == Tissue::leaf) {
        facts.kind = Kind::leaf;
      }
    }
    std::erase_if(sticks_, [&](const Stick& stick) { return facts_[stick.piece].kind != Kind::wood; });
  }

  void bind(const Piece& piece, int part, int cylinder) {
    for (const auto& [vertex, point] : piece.vertices) {
      structure_.part_of_vertex[vertex] = part;
      structure_.bindings[vertex] = Binding::to(cylinder);
    }
  }

  // Returns the index of its first cylinder.
  int add_limb(const Stick& stick, int parent) {
    const auto first = static_cast<int>(structure_.cylinders.size());
    const Limb& limb = stick.limb;
    for (std::size_t n = 0; n < limb.cylinders.size(); ++n) {
      Cylinder cylinder = limb.cylinders[n];
      cylinder.parent = n == 0 ? parent : first + cylinder.parent;
      const auto [starts_branch, is_in_crown] = limb.roles[n];
      const ElementKind kind = is_in_crown && n > 0 ? ElementKind::crown : ElementKind::wood;
      structure_.add_cylinder(cylinder, starts_branch ? std::optional(kind) : std::nullopt);
      if (is_in_crown && (n == 0 || !limb.roles[limb.cylinders[n].parent].is_in_crown)) ++welded_crowns_;
    }
    for (const auto& [vertex, point] : pieces_[stick.piece].vertices) {
      const int cylinder = first + limb.cylinder_of_point[point];
      structure_.part_of_vertex[vertex] = structure_.part_of_cylinder[cylinder];
      structure_.bindings[vertex] = Binding::to(cylinder);
    }
    return first;
  }

  void add_wood() {
    std::vector<int> first_cylinder(sticks_.size());
    int loose = 0;
    int forked = 0;
    for (const Joint& joint : find_joints(sticks_, all_)) {
      Stick& stick = sticks_[joint.stick];
      if (joint.end == 1) stick.limb = trace_limb(Shell(pieces_[stick.piece]), stick.ends[1], longest_);
      int parent = -1;
      if (joint.parent >= 0) {
        const Skeleton& bearer = sticks_[joint.parent].limb.cylinders;
        const auto gap = [&](const Cylinder& cylinder) {
          const Vec3& base = stick.limb.cylinders.front().start;
          return norm(base - nearest_on_axis(cylinder, base));
        };
        parent = first_cylinder[joint.parent] +
                 static_cast<int>(std::ranges::min_element(bearer, {}, gap) - bearer.begin());
      }
      first_cylinder[joint.stick] = add_limb(stick, parent);
      if (joint.is_loose) ++loose;
      if (std::ranges::count(stick.limb.roles, true, &Limb::Role::starts_branch) > 1) ++forked;
    }
    structure_.report("welded_branches", forked,
                      "found the branches of pieces that are welded into one by following their surface");
    structure_.report("floating_pieces", loose, "hung branches that touch nothing from the nearest wood");
  }

  // A crown that no wood reaches into gets an unseen bough, so that the wind pushes where the crown is.
  void add_crowns() {
    structure_.report("solid_crown", welded_crowns_ + count(Kind::crown),
                      "took solids that are too thick to be wood as masses of leaves");
    if (count(Kind::crown) == 0) return;
    const WoodIndex wood(structure_.cylinders);
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      if (facts_[index].kind != Kind::crown) continue;
      const Bounds bounds = bounds_of(pieces_[index].points);
      const Vec3 centre = bounds.centre();
      const int bearer = wood.nearest(centre).cylinder;
      const Vec3 pivot = nearest_on_axis(wood[bearer], centre);
      const double area = facts_[index].area;
      if (norm(centre - pivot) < 0.1 * bounds.longest_side()) {
        bind(pieces_[index],
             structure_.add_leaf(bearer, ElementKind::crown, pivot, wood[bearer].direction(), area), bearer);
        continue;
      }
      const Cylinder bough{bearer, pivot, centre, 0.7 * wood[bearer].radius, 1, area};
      const int cylinder = structure_.add_cylinder(bough, ElementKind::crown);
      bind(pieces_[index], structure_.part_of_cylinder[cylinder], cylinder);
    }
  }

  // The middle of those of a leaf's points that are nearest the wood, and that wood.
  static std::pair<Vec3, int> stalk_of(const Piece& piece, const WoodIndex& wood) {
    constexpr std::size_t most_tried = 12;
    WoodIndex::Hit best;
    for (std::size_t n = 0; n < piece.points.size(); n += 1 + piece.points.size() / most_tried) {
      if (const auto hit = wood.nearest(piece.points[n], {}, best.gap); hit.cylinder >= 0) best = hit;
    }
    const double margin = 0.15 * bounds_of(piece.points).longest_side();
    std::vector<Vec3> nearest;
    for (const Vec3& point : piece.points) {
      if (gap_to_bark(wood[best.cylinder], point) <= best.gap + margin) nearest.push_back(point);
    }
    return {mean_of(nearest), best.cylinder};
  }

  // A collar round the foot of a stem is too stubby to pass for a tube, but it is bark all the same.
  void find_root_flares(const WoodIndex& wood) {
    constexpr double widest_flare = 10;  // across, in radii of the stem
    int flares = 0;
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      Facts& facts = facts_[index];
      if (facts.kind != Kind::leaf || !facts.is_ring || tissue_of(pieces_[index]) == Tissue::leaf) continue;
      const Bounds bounds = bounds_of(pieces_[index].points);
      const auto [stem, gap] = wood.nearest(bounds.centre());
      const Vec3& foot = structure_.parts[structure_.part_of_cylinder[stem]].element.pivot;
      const double radius = wood[stem].radius;
      if (gap > 0 || bounds.longest_side() > widest_flare * radius || bounds.low.z > foot.z + radius)
        continue;
      facts.kind = Kind::trim;
      ++flares;
    }
    structure_.report("root_flare", flares,
                      "took collars round the foot of a stem as bark, which adds no stiffness");
  }

  void add_leaves() {
    const WoodIndex wood(structure_.cylinders);
    find_root_flares(wood);
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      const Facts& facts = facts_[index];
      if (facts.kind != Kind::leaf && facts.kind != Kind::trim) continue;
      const Piece& piece = pieces_[index];
      const std::optional<Vec3>& given = model_.nodes[piece.node].leaf_pivot;
      const auto [pivot, bearer] =
          given ? std::pair(*given, wood.nearest(*given).cylinder) : stalk_of(piece, wood);
      if (facts.kind == Kind::trim) {
        bind(piece, structure_.part_of_cylinder[bearer], bearer);
        continue;
      }
      const Vec3 outward = mean_of(piece.points) - pivot;
      // A card that lies along its twig has no nearer side.
      const bool has_side = norm(outward) > 1e-3 * bounds_of(piece.points).longest_side();
      const Vec3 direction = has_side ? normalized(outward) : wood[bearer].direction();
      const double area = facts.is_closed ? facts.area / 2 : facts.area;
      bind(piece, structure_.add_leaf(bearer, ElementKind::leaf, pivot, direction, area), bearer);
    }
  }

  const MeshModel& model_;
  std::span<const Piece> pieces_;
  Bounds all_;
  double longest_;  // m, of a cylinder
  std::vector<Facts> facts_;
  std::vector<Stick> sticks_;
  int welded_crowns_ = 0;
  Structure structure_;
};

}  // namespace

Structure structure_from_shapes(const MeshModel& model, std::span<const Piece> pieces) {
  return ShapeReader(model, pieces).read();
}

}  // namespace bough
