// ---- A game's frame: details, sleep and steps, and the interface's entries ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

// The finest that any needs, or -1 if all are fast asleep.
int pace_and_detail(const Stand& stand, const Trees& trees, float dt) {
  constexpr float drowsing = 0.5F;             // s
  constexpr float forgetting = 5;              // s, of a gust's load
  constexpr float widest_dropped_turn = 0.2F;  // rad
  Batch& batch = trees.batch;
  const Real bend = root(batch.load);
  int detail = trees.header.details - 1;
  bool is_awake = false;
  for (int lane = 0; lane < trees.count; ++lane) {
    const int wanted = batch.roused[lane] > 0 ? 0 : batch.detail[lane];
    batch.roused[lane] = at_least(batch.roused[lane] - dt, 0.0F)[0];
    batch.pace[lane] =
        within(batch.pace[lane] + (wanted == BOUGH_ASLEEP ? -dt : dt) / drowsing, 0.0F, 1.0F)[0];
    if (batch.pace[lane] == 0) continue;
    is_awake = true;
    detail = wanted < detail ? wanted : detail;
    // It goes back only once the wind has dropped further, so that it does not flicker.
    while (detail > 0 && stand.softness[detail] * bend[lane] >
                             (detail > batch.last_detail ? 0.7F : 1) * widest_dropped_turn)
      --detail;
  }
  if (!is_awake) return -1;
  batch.load = forgetting / (forgetting + dt) * batch.load;
  batch.easing = detail != batch.last_detail ? drowsing : batch.easing > dt ? batch.easing - dt : 0;
  batch.last_detail = detail;
  return detail;
}

// A streaming blade would flail if the air could pass the whole of it within a step.
Real steps_per_second(const Stand& stand, const Batch& batch) {
  return within(root(root(batch.load)) / (stand.stem_length * batch.scale), 45.0F, 960.0F);
}

void step_batch(const Stand& stand, const Trees& trees, float dt, const BoughWind& wind,
                const BoughPush* pushes, int count) {
  constexpr float hardest_jolt = 20;  // m/s
  // At a half it adds no damping, and at one it is at its most stable.
  constexpr float calm_theta = 0.55F;
  constexpr float calming = 0.3F;  // s
  Batch& batch = trees.batch;
  const Vec jolt = shortened(turned_back(batch.rotation, batch.velocity - batch.last_velocity), hardest_jolt);
  batch.last_velocity = batch.velocity;
  const Pushes taken = take_pushes(trees, pushes, count);
  const int detail = pace_and_detail(stand, trees, dt);
  if (detail < 0) return;
  const Vec mean = find_air(stand, trees, detail, wind);
  add_blasts(trees, detail, pushes, count);
  const Real needed = steps_per_second(stand, batch);
  float most = 0;
  for (int lane = 0; lane < trees.count; ++lane) most = at_least(needed[lane], most)[0];
  const int steps = 1 + static_cast<int>(dt * most);
  // In a hurricane a blade flutters faster than frames can show. Steps so short damp that, and hardly its
  // sway.
  const Real rush = within((needed - 180.0F) * (1 / 120.0F), 0.0F, 1.0F);
  const float share = 1 / static_cast<float>(steps);
  for (int n = 0; n < steps; ++n) {
    const Real theta = calm_theta + (1 - calm_theta) * at_least(batch.unrest, rush);
    const Real violence = Step(trees, detail, mean, taken, dt * share * batch.pace / batch.scale, theta,
                               share * batch.pace * jolt)
                              .take();
    batch.unrest = within(violence, calming / (calming + dt * share) * batch.unrest, 1.0F);
  }
}

Batch* batch_with(Stand* stand, int tree) {
  if (tree < 0 || tree >= stand->trees) return nullptr;
  return part_at<Batch>(*stand, stand->layout.batches) + tree / lanes;
}

float drag_of(const Body& body) { return body.leaves + body.wood[0] + body.wood[1] + body.wood[2]; }

// Each is a root mean square, over the drag times its distance from the plant's foot.
void find_exposures(const Trees& trees, int detail) {
  const Body* bodies = bodies_of(trees.header, 0);
  // Going backward, the path holds the sums of the dropped bones at each depth that await their parent.
  int deepest = -1;
  for (int n = trees.header.bones; n-- > 0;) {
    const Bone& bone = trees.bones[n];
    while (deepest < bone.depth) trees.path[++deepest].tally = zero();
    const Real weight =
        (at_least(drag_of(bodies[n]), 0.0F) + tiny) * norm(vec(bone.pivot) + vec(bodies[n].drag_centre));
    Vec sums{weight, weight * bone.exposure * bone.exposure, 0.0F};
    if (deepest > bone.depth) sums = sums + trees.path[deepest--].tally;
    trees.exposures(detail)[n] = within(root(sums.y / sums.x), 0.0F, 100.0F)[0];
    if (bone.details <= detail) trees.path[deepest].tally = trees.path[deepest].tally + sums;
  }
}

// The root mean square, over the drag, of the turns that are added up beyond the last bone that it moves.
float softness_of(const Trees& trees, int detail) {
  const Body* bodies = bodies_of(trees.header, 0);
  float squares = 0;
  float weights = tiny;
  for (int n = 0; n < trees.header.bones; ++n) {
    const Bone& bone = trees.bones[n];
    const Mat steady = rows(bone.steady);
    const Real own =
        root(0.5F * (dot(steady.x, steady.x) + dot(steady.y, steady.y) + dot(steady.z, steady.z)));
    Real& turn = trees.path[bone.depth].tally.x;
    turn = bone.details > detail ? Real(0.0F) : trees.path[bone.depth - 1].tally.x + own;
    const float weight = drag_of(bodies[n]);
    squares += weight * turn[0] * turn[0];
    weights += weight;
  }
  return root(at_least(squares / weights, 0.0F))[0];
}

// Twice the mean distance of the drag from the feet of its stems.
float stem_length_of(const Trees& trees) {
  const Body* bodies = bodies_of(trees.header, 0);
  Vec foot = zero();
  float sum = tiny;
  float weights = tiny;
  for (int n = 1; n < trees.header.bones; ++n) {
    const Bone& bone = trees.bones[n];
    if (bone.depth == 1) foot = vec(bone.pivot);
    sum += 2 * drag_of(bodies[n]) * norm(vec(bone.pivot) + vec(bodies[n].drag_centre) - foot)[0];
    weights += drag_of(bodies[n]);
  }
  return sum / weights;
}

uint64_t bytes_for(const Header& header, int trees) { return Layout(header, trees).end; }

void init(BoughStand* handle, const Header& header, int trees) {
  Stand& stand = *opened(handle) = {nullptr, &header, trees, {}, 0, Layout(header, trees), {}, 0};
  stand.stem_length = stem_length_of(trees_at(stand, 0));
  for (int detail = 0; detail < header.details; ++detail) {
    stand.softness[detail] = softness_of(trees_at(stand, 0), detail);
    find_exposures(trees_at(stand, 0), detail);
  }
  for (int n = 0; n < batches_for(trees); ++n) {
    const Trees own = trees_at(stand, n);
    own.batch = Batch{zero(), zero(), zero(), {zero(), 1.0F}, 1.0F, 1.0F, 0.0F, {}, {}, 0.0F, 0, 0};
    for (int bone = 0; bone < header.bones; ++bone)
      own.joints[bone] = {zero(), zero(), zero(), zero(), zero()};
  }
}

void place(BoughStand* handle, int tree, const BoughPlacement* placement) {
  Stand* stand = opened(handle);
  Batch* batch = batch_with(stand, tree);
  if (batch == nullptr || placement == nullptr) return;
  const int lane = tree % lanes;
  const Quat turn{given(placement->rotation, 1e6F), finite(placement->rotation[3], 1e6F)};
  const Real size = root(dot(turn.v, turn.v) + turn.w * turn.w);
  const bool is_turned = size[0] > 1e-6F;
  const float scale = finite(placement->scale, 1e3F);
  set_lane(batch->position, lane, given(placement->position, farthest));
  set_lane(batch->velocity, lane, given(placement->velocity, fastest));
  set_lane(batch->rotation.v, lane, is_turned ? 1.0F / size * turn.v : zero());
  batch->rotation.w[lane] = is_turned ? turn.w[0] / size[0] : 1;
  batch->scale[lane] = scale > 0 ? at_least(scale, 1e-2F)[0] : 1;
}

void set_detail(BoughStand* handle, int tree, int detail) {
  Stand* stand = opened(handle);
  if (Batch* batch = batch_with(stand, tree)) batch->detail[tree % lanes] = detail < 0 ? 0 : detail;
}

void step(BoughStand* handle, float dt, const BoughWind* wind, const BoughPush* pushes, int count) {
  Stand* stand = opened(handle);
  constexpr float longest_frame = 0.1F;  // s
  dt = finite(dt, longest_frame);
  if (dt <= 0) return;
  const BoughWind air = wind != nullptr ? *wind : BoughWind{};
  // The step feels the gusts of its middle.
  const auto carry_gusts = [&] {
    for (int axis = 0; axis < 3; ++axis) stand->drift[axis] += 0.5 * dt * finite(air.velocity[axis], fastest);
    stand->travel += 0.5 * dt * norm(given(air.velocity, fastest))[0];
  };
  carry_gusts();
  for (int n = 0; n < batches_for(stand->trees); ++n)
    step_batch(*stand, trees_at(*stand, n), dt, air, pushes, pushes != nullptr && count > 0 ? count : 0);
  carry_gusts();
}

void settle(BoughStand* handle, const BoughWind* wind) {
  Stand* stand = opened(handle);
  for (int n = 0; n < batches_for(stand->trees); ++n) {
    const Trees trees = trees_at(*stand, n);
    trees.batch.last_velocity = trees.batch.velocity;
    const Vec mean = find_air(*stand, trees, 0, wind != nullptr ? *wind : BoughWind{});
    for (int step = 0; step < 100; ++step)
      Step(trees, 0, mean, {}, trees.header.settling_step, 1.0F, zero()).take();
  }
}

void pose(BoughStand* handle, int first, int count, BoughTransform* transforms) {
  Stand* stand = opened(handle);
  if (first < 0 || count < 1 || count > stand->trees - first) return;
  const ptrdiff_t bones = stand->header->bones;
  for (int batch = first / lanes; batch < batches_for(first + count); ++batch) {
    const Trees trees = trees_at(*stand, batch);
    const int begin = first > trees.first ? first - trees.first : 0;
    const int end = first + count - trees.first < lanes ? first + count - trees.first : lanes;
    for_poses(trees, 0, [&](int n, const Quat& turn, const Vec& position) {
      for (int lane = begin; lane < end; ++lane) {
        BoughTransform& own = transforms[(trees.first + lane - first) * bones + n];
        get_lane(turn.v, lane, own.rotation);
        own.rotation[3] = turn.w[lane];
        get_lane(position, lane, own.position);
        get_lane(trees.joints[n].bend, lane, own.bend);
      }
    });
  }
}

int nearest_bone(BoughStand* handle, int tree, const float point[3]) {
  Stand* stand = opened(handle);
  if (batch_with(stand, tree) == nullptr) return 0;
  const Trees trees = trees_at(*stand, tree / lanes);
  const Vec place = into_trees(trees.batch, point);
  int nearest = 0;
  float least = 0;
  for_poses(trees, 0, [&](int n, const Quat& turn, const Vec& position) {
    const float distance = norm(position + turned(turn, vec(trees.bones[n].tip)) - place)[tree % lanes];
    if (n > 1 && distance >= least) return;
    nearest = n;
    least = distance;
  });
  return nearest;
}

const Entries entries{lanes, bytes_for, init, place, set_detail, step, settle, pose, nearest_bone};

// NOLINTEND(modernize-*, misc-*-in-header*)
