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

// Calls body(push, the lane of a tree that it reaches).
template <class Do>
void for_pushes(const Trees& trees, const BoughPush* pushes, int count, const Do& body) {
  for (int n = 0; n < count; ++n) {
    const BoughPush& push = pushes[n];
    if (push.kind == BOUGH_FORCE && push.tree >= trees.first && push.tree - trees.first < trees.count &&
        push.bone > 0 && push.bone < trees.header.bones)
      body(push, push.tree - trees.first);
    if (push.kind <= BOUGH_FORCE || push.kind > BOUGH_BLAST) continue;
    const LocalPush local = localised(trees.batch, push);
    const Vec nearest = local.start + share_along(local.span, zero() - local.start) * local.span;
    const Real gap = norm(nearest) - local.radius - trees.header.reach;
    for (int lane = 0; lane < trees.count; ++lane) {
      if (gap[lane] < 0) body(push, lane);
    }
  }
}

// Each lane has colliders of its own. Blasts go into the air. All bones must be moving.
Pushes take_pushes(const Trees& trees, const BoughPush* pushes, int count) {
  Pushes taken;
  int colliders[lanes] = {};
  const BoughPush* last_blast = nullptr;
  for_pushes(trees, pushes, count, [&](const BoughPush& push, int lane) {
    const Batch& batch = trees.batch;
    if (push.kind == BOUGH_FORCE) {
      for (int n = 0; !taken.has_pulls && n < trees.header.bones; ++n) trees.air[n].pull = zero();
      taken.has_pulls = true;
      Real only = 0.0F;
      only[lane] = 1;
      Vec& pull = trees.air[push.bone].pull;
      pull = pull +
             only / (batch.scale * batch.scale) * turned_back(batch.rotation, given(push.vector, strongest));
    } else if (push.kind == BOUGH_BLAST) {
      if (last_blast != &push) add_blast(trees, 0, localised(batch, push));
      last_blast = &push;
    } else if (colliders[lane] < most_pushes) {
      if (colliders[lane] == taken.colliders)
        trees.pushes[taken.colliders++] = {zero(), zero(), zero(), 1.0F, 0.0F};
      const LocalPush own = localised(batch, push);
      LocalPush& slot = trees.pushes[colliders[lane]++];
      set_lane(slot.start, lane, own.start, lane);
      set_lane(slot.span, lane, own.span, lane);
      slot.radius[lane] = own.radius[lane];
      slot.strength[lane] = own.strength[lane];
    }
  });
  return taken;
}

// NOLINTEND(modernize-*, misc-*-in-header*)
