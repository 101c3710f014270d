#include "sim/import/trees/loose_pieces.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/tree/wood_index.h"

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

}  // namespace bough
