// ---- Pushes ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

// From 0 to 1 along a span, the nearest to an offset from its start.
BOUGH_INLINE Real share_along(const Vec& span, const Vec& offset) {
  return within(dot(offset, span) / (dot(span, span) + tiny), 0.0F, 1.0F);
}

constexpr float strongest = 1e7F;  // N

LocalPush localised(const Batch& batch, const BoughPush& push) {
  const Vec start = into_trees(batch, push.start);
  const bool is_blast = push.kind == BOUGH_BLAST;
  // A force goes as the square of the scale.
  return {start, push.kind == BOUGH_CAPSULE ? into_trees(batch, push.end) - start : zero(),
          turned_back(batch.rotation, given(push.vector, fastest)),
          at_least(finite(push.radius, 1e6F), 1e-3F) / batch.scale,
          is_blast ? Real(finite(push.strength, fastest))
                   : finite(push.strength, strongest) / (batch.scale * batch.scale)};
}

// In m, and below zero for the trees that it may touch.
Real gap_to_reach(const Trees& trees, const LocalPush& push) {
  return norm(push.start + share_along(push.span, zero() - push.start) * push.span) - push.radius -
         trees.header.reach;
}

// Likewise, to spheres round the bones, whose middles are their Airs' places.
Real gap_to_bones(const Trees& trees, const LocalPush& push) {
  Real gap = farthest;
  for (int n = 1; n < trees.header.bones; ++n) {
    const Vec apart = trees.air[n].place - push.start;
    const Real size = 0.5F * norm(vec(trees.bones[n].tip)) + trees.bones[n].radius;
    gap = at_most(norm(apart - share_along(push.span, apart) * push.span) - size, gap);
  }
  return gap - push.radius;
}

bool is_any_below_zero(const Trees& trees, Real values) {
  for (int lane = 0; lane < trees.count; ++lane) {
    if (values[lane] < 0) return true;
  }
  return false;
}

void rouse(Batch& batch, int lane) {
  constexpr float ringing = 4;  // s
  batch.roused[lane] = ringing;
  batch.pace[lane] = 1;
}

void take_force(const Trees& trees, const BoughPush& push, Pushes& taken) {
  if (push.tree < trees.first || push.tree - trees.first >= trees.count || push.bone < 1 ||
      push.bone >= trees.header.bones)
    return;
  Batch& batch = trees.batch;
  for (int n = 0; !taken.has_pulls && n < trees.header.bones; ++n) trees.air[n].pull = zero();
  taken.has_pulls = true;
  Real only = 0.0F;
  only[push.tree - trees.first] = 1;
  Vec& pull = trees.air[push.bone].pull;
  pull =
      pull + only / (batch.scale * batch.scale) * turned_back(batch.rotation, given(push.vector, strongest));
  rouse(batch, push.tree - trees.first);
}

// Rouses the trees that they reach. Each lane has colliders of its own, and only those that are near its
// wood.
Pushes take_pushes(const Trees& trees, const BoughPush* pushes, int count) {
  Pushes taken;
  int colliders[lanes] = {};
  bool is_posed = false;
  for (const BoughPush* push = pushes; push < pushes + count; ++push) {
    if (push->kind == BOUGH_FORCE) take_force(trees, *push, taken);
    if (push->kind <= BOUGH_FORCE || push->kind > BOUGH_BLAST) continue;
    const LocalPush own = localised(trees.batch, *push);
    if (!is_any_below_zero(trees, gap_to_reach(trees, own))) continue;
    if (!is_posed) {
      for_poses(trees, 0, [&](int n, const Quat& turn, const Vec& position) {
        trees.air[n].place = position + turned(turn, 0.5F * vec(trees.bones[n].tip));
      });
    }
    is_posed = true;
    const Real gap = gap_to_bones(trees, own);
    for (int lane = 0; lane < trees.count; ++lane) {
      if (gap[lane] >= 0) continue;
      rouse(trees.batch, lane);
      if (push->kind == BOUGH_BLAST || colliders[lane] == most_pushes) continue;
      if (colliders[lane] == taken.colliders)
        trees.pushes[taken.colliders++] = {zero(), zero(), zero(), 1.0F, 0.0F};
      LocalPush& slot = trees.pushes[colliders[lane]++];
      set_lane(slot.start, lane, own.start, lane);
      set_lane(slot.span, lane, own.span, lane);
      slot.radius[lane] = own.radius[lane];
      slot.strength[lane] = own.strength[lane];
    }
  }
  return taken;
}

void add_blasts(const Trees& trees, int detail, const BoughPush* pushes, int count) {
  for (const BoughPush* push = pushes; push < pushes + count; ++push) {
    if (push->kind != BOUGH_BLAST) continue;
    const LocalPush blast = localised(trees.batch, *push);
    if (is_any_below_zero(trees, gap_to_reach(trees, blast))) add_blast(trees, detail, blast);
  }
}

// NOLINTEND(modernize-*, misc-*-in-header*)
