#include "sim/import/mesh/sorting.h"

#include <algorithm>

#include "core/cpu.h"
#include "core/text.h"

namespace bough {

namespace {

Tissue tissue_of(const Piece& piece) {
  const auto count = [&](Tissue tissue) { return std::ranges::count(piece.tissue_of_triangle, tissue); };
  if (count(Tissue::leaf) == std::ssize(piece.triangles)) return Tissue::leaf;
  return count(Tissue::wood) > 0 ? Tissue::wood : Tissue::unknown;
}

bool is_a_floor(const SortedPiece& sheet, const Bounds& all) {
  const Bounds& bounds = sheet.bounds;
  // A rosette's leaves lie low too, but reach out from the middle.
  const Vec3 offset = bounds.centre() - all.centre();
  const bool is_aside =
      sheet.card.is_slender() || std::hypot(offset.x, offset.y) > 0.4 * bounds.longest_side();
  return bounds.size().z < 0.05 * bounds.longest_side() && bounds.high.z < all.low.z + 0.1 * all.size().z &&
         bounds.longest_side() > 0.25 * all.longest_side() && sheet.tissue != Tissue::leaf && !is_aside;
}

void follow_rule(SortedPiece& sorted, ElementKind kind) {
  sorted.reason = KindFrom::rule;
  sorted.kind = kind == ElementKind::rigid                      ? PieceKind::rigid
                : kind == ElementKind::wood && !sorted.is_sheet ? PieceKind::wood
                                                                : PieceKind::card;
}

// By the last word that says anything, since a stone pine is no stone.
bool names_a_prop(std::string_view name) {
  Words words = words_of(name);
  std::erase_if(words, [](const std::string& word) {
    return word.size() < 2 || word.front() <= '9' || is_among(word, "mat material mesh geo lod");
  });
  return !words.empty() &&
         is_among(words.back(), "pot pots flowerpot planter vase basket chain rock rocks stone stones soil");
}

// A name that the whole mesh has, such as "palm_in_pot", says nothing of its parts.
void find_props(const MeshModel& model, std::span<SortedPiece> pieces) {
  const Surface& surface = model.surface;
  const auto props_among = [](const auto& named, std::span<const int> used) {
    std::vector<bool> is_prop;
    is_prop.reserve(named.size());
    for (const auto& one : named) is_prop.push_back(names_a_prop(one.name));
    if (std::ranges::all_of(used, [&](int index) { return is_prop[index]; }))
      is_prop.assign(named.size(), false);
    return is_prop;
  };
  const std::vector<bool> by_object = props_among(model.nodes, model.node_of_vertex);
  const std::vector<bool> by_material = props_among(surface.materials, surface.material_of_triangle);
  if (std::ranges::count(by_object, true) + std::ranges::count(by_material, true) == 0) return;
  std::vector<bool> is_of_plant(surface.positions.size());
  for (std::size_t n = 0; n < surface.triangles.size(); ++n) {
    const int vertex = surface.triangles[n].x;
    if (!by_material[surface.material_of_triangle[n]] && !by_object[model.node_of_vertex[vertex]])
      is_of_plant[vertex] = true;
  }
  for (SortedPiece& sorted : pieces) {
    if (sorted.ruling.kind || sorted.tissue == Tissue::leaf ||
        std::ranges::any_of(sorted.piece->vertices, [&](const auto& own) { return is_of_plant[own.first]; }))
      continue;
    std::tie(sorted.kind, sorted.reason) = std::pair(PieceKind::rigid, KindFrom::material);
  }
}

bool overlap(const Bounds& one, const Bounds& other, double margin) {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return one.low[axis] <= other.high[axis] + margin && other.low[axis] <= one.high[axis] + margin;
  });
}

// Of a rigid piece by itself. Unknown if it does not.
ParentFrom why_it_stays(const SortedPiece& sorted, double ground, bool has_wood) {
  if (sorted.ruling.parent == Ruling::ground) return ParentFrom::rule;
  if (!sorted.ruling.groups.empty()) return ParentFrom::bearing;
  if (sorted.bounds.low.z < ground) return ParentFrom::reaching_ground;
  return has_wood ? ParentFrom::unknown : ParentFrom::lack_of_wood;
}

// What is rigid stays still if it is on the ground, if it bears something, or if no wood could bear it; and
// so does what rests on such a thing, as soil does in a pot.
void find_still_things(std::span<SortedPiece> pieces, const Bounds& all) {
  const double margin = 0.02 * all.size().z;
  const bool has_wood = std::ranges::count(pieces, PieceKind::wood, &SortedPiece::kind) > 0;
  std::vector<SortedPiece*> still;
  std::vector<SortedPiece*> others;
  for (SortedPiece& sorted : pieces) {
    if (sorted.kind != PieceKind::rigid || sorted.ruling.parent >= 0) continue;
    sorted.still_from = why_it_stays(sorted, all.low.z + margin, has_wood);
    (sorted.still_from == ParentFrom::unknown ? others : still).push_back(&sorted);
  }
  for (std::size_t next = 0; next < still.size(); ++next) {
    still[next]->kind = PieceKind::ground;
    const Bounds bounds = still[next]->bounds;
    const auto resting = std::ranges::partition(
        others, [&](const SortedPiece* own) { return !overlap(bounds, own->bounds, margin); });
    for (SortedPiece* own : resting) own->still_from = ParentFrom::resting;
    still.insert(still.end(), resting.begin(), resting.end());
    others.erase(resting.begin(), resting.end());
  }
}

SortedPiece sorted_piece(const MeshModel& model, const Piece& piece, Ruling ruling, const Bounds& all) {
  const Shell shell(piece);
  SortedPiece sorted{.piece = &piece,
                     .ruling = std::move(ruling),
                     .tissue = tissue_of(piece),
                     .bounds = bounds_of(piece.points),
                     .area = shell.area(),
                     .is_sheet = shell.is_sheet(),
                     .is_closed = shell.is_closed(),
                     .is_ball = shell.is_ball(),
                     .is_ring = shell.is_ring()};
  sorted.card = Card(piece, sorted.is_sheet ? sorted.one_sided_area() : sorted.area / 2);
  if (sorted.ruling.kind) {
    follow_rule(sorted, *sorted.ruling.kind);
  } else if (model.nodes[piece.node].leaf_pivot) {
    sorted.reason = KindFrom::file;
  } else if (!sorted.is_sheet) {
    sorted.kind = PieceKind::wood;
    sorted.reason = KindFrom::tube;
  } else if (sorted.tissue == Tissue::wood) {
    sorted.kind = PieceKind::trim;
  } else if (sorted.ruling == Ruling() && is_a_floor(sorted, all)) {
    sorted.kind = PieceKind::ground;
    sorted.reason = KindFrom::level_sheet;
    sorted.still_from = ParentFrom::reaching_ground;
  }
  return sorted;
}

// One atlas may serve bark and leaves alike, under a name such as "DogWood". Its sheets are then leaves if
// their object's name says so, or if they are most of a mesh that has nothing else.
void find_leaves_among_bark(const MeshModel& model, std::span<SortedPiece> pieces) {
  double excess = 0;  // m^2, of sheets over solids
  for (const SortedPiece& sorted : pieces) excess += sorted.is_sheet ? sorted.area : -sorted.area;
  const bool is_atlas =
      excess > 0 && std::ranges::count(pieces, Tissue::wood, &SortedPiece::tissue) == std::ssize(pieces);
  for (SortedPiece& sorted : pieces) {
    if (sorted.kind != PieceKind::trim) continue;
    if (!is_atlas && tissue_named(model.nodes[sorted.piece->node].name) != Tissue::leaf) continue;
    sorted.kind = PieceKind::card;
    sorted.tissue = Tissue::unknown;
  }
}

void join_crossed_cards(SortedPieces& sorted, double mesh_height) {
  std::vector<SortedPiece*> sheets;
  std::vector<const Piece*> pieces;
  std::vector<Card> cards;
  for (SortedPiece& one : sorted.all) {
    if (!one.is_sheet || one.area == 0 || one.kind == PieceKind::ground || one.reason == KindFrom::file)
      continue;
    sheets.push_back(&one);
    pieces.push_back(one.piece);
    cards.push_back(one.card);
  }
  for (std::vector<int>& set : crossed_cards(pieces, cards, mesh_height)) {
    SortedPiece& first = *sheets[set.front()];
    std::erase_if(set, [&](int n) {
      const Ruling& own = sheets[n]->ruling;
      return sheets[n]->kind != first.kind || own.kind != first.ruling.kind ||
             own.parent != first.ruling.parent;
    });
    if (set.size() < 2) continue;
    first.piece = &sorted.made.emplace_back(joined(gathered(pieces, set)));
    first.bounds = bounds_of(first.piece->points);
    first.card = Card(*first.piece, first.card.area);
    first.card.is_connected = first.is_ring = false;
    for (const int other : std::span(set).subspan(1)) {
      first.area += sheets[other]->area;
      std::ranges::copy(sheets[other]->ruling.groups, std::back_inserter(first.ruling.groups));
      sheets[other]->piece = nullptr;
    }
    sorted.crossed += static_cast<int>(set.size());
  }
  std::erase_if(sorted.all, [](const SortedPiece& one) { return one.piece == nullptr; });
}

}  // namespace

SortedPieces::SortedPieces(const MeshModel& model, std::span<const Piece> pieces) {
  const Bounds bounds = bounds_of(model.surface.positions);
  std::vector<Ruling> rulings = rulings_on(model, pieces);
  all.resize(pieces.size());
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    all[n].piece = &pieces[n];
    if (rulings[n].tissues.empty()) continue;
    made.push_back(pieces[n]);
    made.back().tissue_of_triangle = std::move(rulings[n].tissues);
    all[n].piece = &made.back();
  }
  in_parallel(all.size(), [&](std::size_t n) {
    all[n] = sorted_piece(model, *all[n].piece, std::move(rulings[n]), bounds);
  });
  find_leaves_among_bark(model, all);
  find_props(model, all);
  find_still_things(all, bounds);
  join_crossed_cards(*this, bounds.size().z);
}

namespace {

Skeleton edges_of_still(std::span<const SortedPiece> pieces) {
  Skeleton edges;
  for (int index = 0; index < std::ssize(pieces); ++index) {
    if (pieces[index].kind != PieceKind::ground) continue;
    const Piece& piece = *pieces[index].piece;
    for (const auto& [a, b, c] : piece.triangles) {
      for (const auto& [from, to] : {std::pair(a, b), std::pair(b, c), std::pair(c, a)})
        edges.push_back({.start = piece.points[from], .end = piece.points[to], .source = index});
    }
  }
  return edges;
}

}  // namespace

Anchors::Anchors(std::span<const SortedPiece> pieces, const Bounds& all)
    : pieces_(pieces),
      edges_(edges_of_still(pieces)),
      is_empty_(std::ranges::count(pieces, PieceKind::ground, &SortedPiece::kind) == 0),
      ground_(all.low.z + 0.1 * all.size().z) {}

std::optional<Hold> Anchors::hold_of(const SortedPiece& sorted) const {
  const int group = sorted.ruling.parent;
  const bool is_free_card =
      group == Ruling::no_parent && sorted.kind == PieceKind::card && sorted.card.is_slender();
  if (is_empty_ || sorted.area == 0 || sorted.kind == PieceKind::ground || (group < 0 && !is_free_card))
    return std::nullopt;
  const Grip grip = grip_of(*sorted.piece, sorted.card, edges_, [&](int edge) {
    const SortedPiece& anchor = pieces_[edges_[edge].source];
    return group >= 0 ? std::ranges::count(anchor.ruling.groups, group) > 0 : anchor.bounds.low.z > ground_;
  });
  if (grip.cylinder < 0 || (group < 0 && !grip.touches)) return std::nullopt;
  return grip.hold.base.points.empty() ? hold_along(*sorted.piece, sorted.card.axis) : grip.hold;
}

}  // namespace bough
