// structure_from_shapes: finds which pieces are stems and branches, and hangs each from what it touches.

#include <fmt/core.h>

#include <algorithm>

#include "core/cpu.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/import/mesh/hierarchy.h"
#include "sim/import/mesh/sorting.h"
#include "sim/import/mesh/structure.h"

namespace bough {
namespace {

// So many cylinders to the mesh's height let a side branch hang near its true place on a straight trunk.
constexpr double cylinders_in_height = 12;
constexpr double crown_over_stem = 1.5;  // no branch is so many times as thick as the thickest stem

bool lies_level(const Stick& stick) {
  const Vec3 span = stick.ends[1].centre - stick.ends[0].centre;
  return norm(span) > 8 * stick.limb.widest && stick.bounds.size().z < 0.35 * norm(span);
}

// Whether it thins by degrees, as a whip does, and not all at once below a knob.
bool tapers(const Limb& limb) {
  const Skeleton& cylinders = limb.cylinders;
  const double middling = (limb.widest + std::ranges::min(cylinders, {}, &Cylinder::radius).radius) / 2;
  double surplus = 0;  // m, of what is thicker than that over a quarter of its length
  for (const Cylinder& cylinder : cylinders)
    surplus += cylinder.length() * (cylinder.radius > middling ? 0.75 : -0.25);
  return limb.crowns() == 0 && surplus > 0;
}

// From its tip, wood that tapers seems to swell to a crown.
void trace_from_butt(const Shell& shell, double longest, Stick& stick) {
  stick.ends = shell.ends();
  stick.limb = trace_limb(shell, stick.ends[0], longest);
  if (stick.limb.crowns() == 0) return;
  // A real crown is stout, and narrows again.
  const End& far_end = stick.ends[1];
  const double far_radius = norm(shell.piece().points[far_end.points.front()] - far_end.centre);
  if (!stick.is_pole() && far_radius < 0.85 * stick.limb.widest) return;
  Limb reversed = trace_limb(shell, stick.ends[1], longest);
  if (!tapers(reversed)) return;
  std::swap(stick.ends[0], stick.ends[1]);
  stick.limb = std::move(reversed);
}

// A leaf that is modelled with some thickness.
bool is_a_thick_blade(const Stick& stick, const SortedPiece& sorted) {
  const Limb& limb = stick.limb;
  return limb.flat_share > 0.7 && sorted.card.length > 8 * limb.widest && sorted.tissue != Tissue::wood &&
         limb.crowns() == 0 && std::ranges::count(limb.roles, true, &Limb::Role::starts_branch) == 1;
}

WoodIndex wood_of(std::span<const Stick> sticks) {
  Skeleton all;
  for (const Stick& stick : sticks) {
    std::ranges::copy(stick.limb.cylinders, std::back_inserter(all));
  }
  return WoodIndex(std::move(all));
}

Bounds bounds_of_plants(std::span<const SortedPiece> pieces) {
  Bounds bounds;
  for (const SortedPiece& sorted : pieces) {
    if (sorted.kind == PieceKind::ground) continue;
    bounds.include(sorted.bounds.low);
    bounds.include(sorted.bounds.high);
  }
  return bounds;
}

// m. Unlike the mesh's size, it does not grow as the plants in a file are set further apart.
double longest_piece(std::span<const SortedPiece> pieces) {
  double longest = 0;
  for (const SortedPiece& sorted : pieces) {
    if (sorted.kind != PieceKind::ground) longest = max(longest, sorted.bounds.longest_side());
  }
  return longest;
}

// For each of some cards, the middle of its plant: the end at which the ends of others gather, as at the foot
// of a fern, or else `middle`.
std::vector<Vec3> hubs_of(std::span<const SortedPiece> pieces, std::span<const int> cards,
                          const Vec3& middle) {
  Skeleton ends;
  ends.reserve(2 * cards.size());
  for (const int index : cards) {
    const SortedPiece& sorted = pieces[index];
    for (const Vec3& outward : {sorted.card.axis, -sorted.card.axis}) {
      const Vec3 end = hold_along(*sorted.piece, outward).base.centre;
      ends.push_back({.start = end, .end = end});
    }
  }
  const WoodIndex near(std::move(ends));
  std::vector<Vec3> hubs;
  hubs.reserve(cards.size());
  for (int n = 0; n < std::ssize(cards); ++n) {
    const auto crowd_at = [&](int end) {
      return near.within(near[end].start, 0.2 * pieces[cards[n]].card.length).size();
    };
    const std::array crowds{crowd_at(2 * n), crowd_at(2 * n + 1)};
    const int foot = crowds[0] > crowds[1] ? 0 : 1;
    hubs.push_back(crowds[foot] > crowds[1 - foot] + 1 ? near[2 * n + foot].start : middle);
  }
  return hubs;
}

class ShapeReader {
 public:
  ShapeReader(const MeshModel& model, std::span<const Piece> pieces)
      : model_(model),
        sorted_(model, pieces),
        pieces_(sorted_.all),
        all_(bounds_of_plants(pieces_)),
        longest_(max(all_.size().z, all_.longest_side() / 4) / cylinders_in_height),
        structure_(model.surface.vertices()) {}

  Structure read() && {
    trace_solids();
    const std::size_t solids = sticks_.size();
    if (!hang_from_still_things()) stand_cards();
    if (sticks_.empty()) return std::move(structure_);
    find_named_parents();
    find_solid_stems(solids);
    doubt_up_axis();
    set_foliage_aside();
    give_spines_to_parents();
    find_named_parents();
    add_wood();
    report_bark_sheets();
    add_foliage(model_, pieces_, std::move(groups_of_cylinder_), structure_);
    structure_.report("solid_crown", welded_crowns_ + count(PieceKind::crown),
                      "took solids that are too thick to be wood as masses of leaves");
    structure_.report("crossed_cards", sorted_.crossed, "joined cards that cross, so that they move as one");
    for (const SortedPiece& sorted : pieces_) {
      if (sorted.kind == PieceKind::ground) structure_.add_still(sorted);
    }
    structure_.report("ground", count(PieceKind::ground),
                      "left still any level sheet under the plants, and what is rigid and lies on the ground "
                      "or bears a plant");
    join_stems(model_, structure_);
    return std::move(structure_);
  }

 private:
  // They have no element of their own to explain them.
  void report_bark_sheets() {
    const auto first = std::ranges::find(pieces_, PieceKind::trim, &SortedPiece::kind);
    if (first == pieces_.end()) return;
    structure_.report("bark_sheet", count(PieceKind::trim),
                      fmt::format("took sheets, as in {}, for bark, since their material's name says so; "
                                  "tree.leaf can name any that are leaves",
                                  in_quotes(model_.nodes[first->piece->node].name)));
  }

  int count(PieceKind kind) const {
    return static_cast<int>(std::ranges::count(pieces_, kind, &SortedPiece::kind));
  }
  const Piece& piece_of(const Stick& stick) const { return *pieces_[stick.piece].piece; }

  void trace_solids() {
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
      if (pieces_[piece].kind == PieceKind::wood)
        sticks_.push_back({.piece = piece, .bounds = pieces_[piece].bounds});
    }
    in_parallel(sticks_.size(), [&](std::size_t n) {
      Stick& stick = sticks_[n];
      SortedPiece& sorted = pieces_[stick.piece];
      trace_from_butt(Shell(*sorted.piece), longest_, stick);
      stick.is_rooted = sorted.ruling.parent == Ruling::ground;
      if (!sorted.ruling.kind && is_a_thick_blade(stick, sorted))
        std::tie(sorted.kind, sorted.reason) = std::pair(PieceKind::card, KindFrom::card);
    });
    std::erase_if(sticks_, [&](const Stick& stick) { return pieces_[stick.piece].kind != PieceKind::wood; });
  }

  void add_spine(int piece, const Hold& hold, bool is_rooted) {
    SortedPiece& sorted = pieces_[piece];
    sorted.kind = PieceKind::spine;
    if (!sorted.ruling.kind) sorted.reason = is_rooted ? KindFrom::standing_card : KindFrom::long_card;
    sticks_.push_back({piece, {hold.base, hold.base}, spine_of(sorted, hold), sorted.bounds});
    sticks_.back().is_rooted = is_rooted;
  }

  // Those are stems too, but held where they hang. Returns whether the plant is all cards, and was found to
  // hang.
  bool hang_from_still_things() {
    const Bounds mesh = bounds_of(model_.surface.positions);
    const Anchors anchors(pieces_, mesh);
    const std::size_t solids = sticks_.size();
    for (Stick& stick : sticks_) {
      SortedPiece& sorted = pieces_[stick.piece];
      const std::optional<Hold> hold = anchors.hold_of(sorted);
      // A chain that is tied to nothing hangs from the ceiling.
      const double margin = 0.02 * mesh.size().z;
      const bool is_from_top = stick.is_rooted && stick.bounds.high.z > mesh.high.z - margin &&
                               stick.bounds.low.z > mesh.low.z + 5 * margin;
      if (!hold && !is_from_top) continue;
      const Vec3 held =
          hold ? hold->base.centre : Vec3{stick.bounds.centre().x, stick.bounds.centre().y, mesh.high.z};
      if (norm(stick.ends[1].centre - held) < norm(stick.ends[0].centre - held))
        std::swap(stick.ends[0], stick.ends[1]);
      stick.limb = trace_limb(Shell(*sorted.piece), stick.ends[0], longest_);
      sorted.ruling.parent = Ruling::ground;
      stick.is_rooted = sorted.is_hung = true;
    }
    bool is_by_contact = false;
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      SortedPiece& sorted = pieces_[index];
      const std::optional<Hold> hold =
          sorted.kind == PieceKind::wood ? std::nullopt : anchors.hold_of(sorted);
      if (!hold) continue;
      is_by_contact = is_by_contact || sorted.ruling.parent < 0;
      if (sorted.ruling.parent >= 0) sorted.ruling.parent = Ruling::ground;
      add_spine(index, *hold, true);
      sorted.is_hung = true;
      if (!sorted.ruling.kind) sorted.reason = KindFrom::long_card;
    }
    return is_by_contact && solids == 0;
  }

  // Whether a card that reaches the ground is held higher up, as a willow's strand or a pine's lowest bough
  // is.
  static bool hangs(const SortedPiece& sorted, const Hold& on_ground, const WoodIndex& wood) {
    const Grip grip = grip_of(*sorted.piece, sorted.card, wood);
    const Bounds& bounds = sorted.bounds;
    if (grip.is_by_middle && !sorted.card.is_slender()) return true;
    return grip.touches && grip.hold.base.centre.z > bounds.low.z + 0.25 * bounds.size().z &&
           (on_ground.outward.z <= 0.7 || !is_pointed(*sorted.piece, sorted.card, on_ground));
  }

  // The ways in which cards would stand, by their pieces.
  std::vector<std::pair<int, Hold>> footholds() const {
    Vec3 moment;
    double area = 1e-300;
    std::vector<int> cards;
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      const SortedPiece& sorted = pieces_[index];
      if (sorted.kind == PieceKind::ground) continue;
      moment += sorted.area * sorted.card.centre;
      area += sorted.area;
      const bool is_card = sorted.kind == PieceKind::card || sorted.kind == PieceKind::trim;
      const bool is_free = sorted.ruling.parent == Ruling::no_parent && !sorted.is_surely_leaf() &&
                           sorted.bounds.low.z < all_.centre().z + 1e-9;
      if (sorted.area > 0 && is_card && (is_free || sorted.ruling.parent == Ruling::ground))
        cards.push_back(index);
    }
    const std::vector<Vec3> hubs = hubs_of(pieces_, cards, moment / area);
    std::vector<std::pair<int, Hold>> holds;
    holds.reserve(cards.size());
    for (const int index : cards)
      holds.emplace_back(index,
                         hold_on_ground(*pieces_[index].piece, pieces_[index].card, hubs[holds.size()]));
    return holds;
  }

  // A card whose foot is on the ground is a stem, unless it is small beside solid wood, or hangs from that.
  void stand_cards() {
    if (all_.size().z < 0.02 * longest_piece(pieces_)) return;
    const bool has_wood = std::ranges::any_of(
        sticks_, [&](const Stick& stick) { return stick.bounds.low.z < all_.centre().z; });
    const std::vector<std::pair<int, Hold>> holds = footholds();
    double ground = has_wood ? all_.low.z : Bounds::far;
    for (const auto& [piece, hold] : holds) ground = min(ground, hold.base.centre.z);
    const std::optional<WoodIndex> wood =
        has_wood && !holds.empty() ? std::optional(wood_of(sticks_)) : std::nullopt;
    int blades = 0;
    for (const auto& [piece, hold] : holds) {
      const SortedPiece& sorted = pieces_[piece];
      const double height = sorted.bounds.size().z;
      const bool is_rooted =
          wood ? hold.base.centre.z <= ground + 0.05 * all_.size().z &&
                     height > max(0.25 * all_.size().z, 0.3 * sorted.bounds.longest_side()) &&
                     !hangs(sorted, hold, *wood)
               : hold.base.centre.z <= ground + max(0.05 * all_.size().z, 0.15 * sorted.card.length);
      if (!is_rooted && sorted.ruling.parent != Ruling::ground) continue;
      add_spine(piece, hold, true);
      ++blades;
    }
    structure_.report("flat_blades", blades,
                      "gave each card that stands on the ground a spine to bend along");
  }

  // An object that is one stick hangs from the nearest object above it that has wood. An object of many, such
  // as all the twigs, says nothing of where each belongs. The artist's groups are numbered after the objects.
  void find_named_parents() {
    const auto objects = static_cast<int>(model_.nodes.size());
    std::vector<int> sticks_in(objects);
    for (const Stick& stick : sticks_) ++sticks_in[piece_of(stick).node];
    std::vector<int> real_parent;
    real_parent.reserve(objects);
    for (const MeshNode& node : model_.nodes)
      real_parent.push_back(node.parent < 0 || sticks_in[node.parent] > 0 ? node.parent
                                                                          : real_parent[node.parent]);
    for (Stick& stick : sticks_) {
      const int node = piece_of(stick).node;
      const Ruling& ruling = pieces_[stick.piece].ruling;
      stick.names = {node};
      for (const int group : ruling.groups) stick.names.push_back(objects + group);
      stick.named_parent = sticks_in[node] == 1 && !stick.is_rooted ? real_parent[node] : -1;
      stick.is_ruled = ruling.parent >= 0;
      if (stick.is_ruled) stick.named_parent = objects + ruling.parent;
    }
  }

  void find_solid_stems(std::size_t count) {
    const std::span solids(sticks_.begin(), count);
    // Solids that are all high above standing cards are their flowers.
    const auto is_low = [&](const Stick& stick) {
      return stick.is_rooted || stick.bounds.low.z < all_.centre().z;
    };
    if (count < sticks_.size() && std::ranges::none_of(solids, is_low)) return;
    const auto is_hung = [&](const Stick& stick) { return pieces_[stick.piece].is_hung; };
    // With a stem that is held already, what touches it is not to stand by itself.
    const bool is_held = std::ranges::any_of(solids, is_hung) ||
                         (count < sticks_.size() && std::ranges::all_of(solids, &Stick::is_ruled));
    if (!is_held) find_stems(solids, all_);
    for (Stick& stick : solids) {
      if (!stick.is_rooted || lies_level(stick) || pieces_[stick.piece].is_hung) continue;
      const Shell shell(piece_of(stick));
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
        *std::ranges::max_element(sticks_, {}, [&](const Stick& stick) { return pieces_[stick.piece].area; });
    const bool is_on_a_twig =
        largest.is_rooted && !largest.ends[0].is_open &&
        largest.limb.cylinders.front().radius < largest.bounds.longest_side() / most_slender &&
        largest.limb.widest > 4 * largest.limb.cylinders.front().radius;
    if (pieces_[largest.piece].is_hung || (!is_on_a_twig && (largest.is_rooted || !lies_level(largest))))
      return;
    structure_.warnings.emplace_back(
        "the mesh seems to lie on its side, with a twig for its stem; set tree.up_axis, unless it really "
        "grows so");
  }

  void set_foliage_aside() {
    double thickest_stem = 0;
    for (const Stick& stick : sticks_) {
      if (stick.is_rooted)
        thickest_stem =
            max(thickest_stem, std::ranges::max(stick.limb.cylinders, {}, &Cylinder::radius).radius);
    }
    // One material for the whole plant says nothing of its parts.
    const bool names_tell =
        std::ranges::count(model_.tissue_of_triangle, Tissue::leaf) < std::ssize(model_.tissue_of_triangle);
    for (const Stick& stick : sticks_) {
      SortedPiece& sorted = pieces_[stick.piece];
      if (stick.is_rooted || sorted.tissue == Tissue::wood || !sorted.ruling.groups.empty()) continue;
      const bool is_pole = sorted.tissue != Tissue::leaf && stick.is_pole();
      if (sorted.is_ball || (stick.limb.widest > crown_over_stem * thickest_stem && !is_pole)) {
        std::tie(sorted.kind, sorted.reason) = std::pair(PieceKind::crown, KindFrom::swelling);
      } else if (names_tell && sorted.tissue == Tissue::leaf) {
        std::tie(sorted.kind, sorted.reason) = std::pair(PieceKind::card, KindFrom::material);
      }
    }
    std::erase_if(sticks_, [&](const Stick& stick) {
      return pieces_[stick.piece].kind != PieceKind::wood && pieces_[stick.piece].kind != PieceKind::spine;
    });
  }

  // Whatever the artist hangs something from must have cylinders to bear it.
  void give_spines_to_parents() {
    std::optional<WoodIndex> wood;
    for (int index = 0; index < std::ssize(pieces_); ++index) {
      const SortedPiece& sorted = pieces_[index];
      if (sorted.ruling.groups.empty() || sorted.kind == PieceKind::wood || sorted.kind == PieceKind::spine ||
          sorted.kind == PieceKind::ground)
        continue;
      if (!wood) wood = wood_of(sticks_);
      const Hold hold = grip_of(*sorted.piece, sorted.card, *wood).hold;
      add_spine(index, hold.base.points.empty() ? hold_along(*sorted.piece, sorted.card.axis) : hold, false);
    }
  }

  ParentFrom parent_from(const Joint& joint) const {
    const Stick& stick = sticks_[joint.stick];
    if (pieces_[stick.piece].ruling.parent != Ruling::no_parent) return ParentFrom::rule;
    if (joint.parent < 0) return pieces_[stick.piece].is_hung ? ParentFrom::contact : ParentFrom::ground;
    if (stick.named_parent >= 0) return ParentFrom::file;
    return joint.is_loose ? ParentFrom::nearest : ParentFrom::contact;
  }

  // The cylinder of its parent's limb that it hangs on.
  int bearer_of(const Joint& joint) const {
    const Skeleton& bearer = sticks_[joint.parent].limb.cylinders;
    const Vec3& base = sticks_[joint.stick].limb.cylinders.front().start;
    const auto gap = [&](const Cylinder& cylinder) { return norm(base - nearest_on_axis(cylinder, base)); };
    return static_cast<int>(std::ranges::min_element(bearer, {}, gap) - bearer.begin());
  }

  void add_wood() {
    const std::vector<Joint> joints = find_joints(sticks_, all_);
    const auto is_rooted_against_rule = [&](const Stick& stick) {
      return stick.is_rooted && pieces_[stick.piece].ruling.parent >= 0;
    };
    if (joints.size() < sticks_.size() || std::ranges::any_of(sticks_, is_rooted_against_rule))
      throw InputError(
          R"(the parents in tree.parents go round in a circle. Hang one of them from "ground" or from other wood)");
    std::vector<int> first_cylinder(sticks_.size());
    int loose = 0;
    int forked = 0;
    for (const Joint& joint : joints) {
      Stick& stick = sticks_[joint.stick];
      const SortedPiece& sorted = pieces_[stick.piece];
      if (joint.end == 1 && sorted.kind == PieceKind::wood)
        stick.limb = trace_limb(Shell(*sorted.piece), stick.ends[1], longest_);
      const int parent = joint.parent < 0 ? -1 : first_cylinder[joint.parent] + bearer_of(joint);
      first_cylinder[joint.stick] = add_limb(sorted, stick.limb, parent, parent_from(joint), structure_);
      groups_of_cylinder_.resize(structure_.cylinders.size(), &sorted.ruling.groups);
      if (joint.is_loose) ++loose;
      if (std::ranges::count(stick.limb.roles, true, &Limb::Role::starts_branch) > 1) ++forked;
      welded_crowns_ += stick.limb.crowns();
    }
    structure_.report("welded_branches", forked,
                      "found the branches of pieces that are welded into one by following their surface");
    structure_.report("floating_pieces", loose, "hung branches that touch nothing from the nearest wood");
  }

  const MeshModel& model_;
  SortedPieces sorted_;
  std::vector<SortedPiece>& pieces_;
  Bounds all_;
  double longest_;  // m, of a cylinder
  std::vector<Stick> sticks_;
  std::vector<const std::vector<int>*> groups_of_cylinder_;
  int welded_crowns_ = 0;
  Structure structure_;
};

}  // namespace

Structure structure_from_shapes(const MeshModel& model, std::span<const Piece> pieces) {
  return ShapeReader(model, pieces).read();
}

}  // namespace bough
