// ---- The step ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

// One step of the theta method, in each tree's own frame and time: a tree s times as large moves as its model
// would if time ran 1 / s as fast under s times the gravity. A larger one is spared that, since it might
// buckle. It is an implicit Euler step of b = theta h, linearised about the prediction that the joints keep
// their rates, and then carried on to h. The articulated-body algorithm solves it: each bone is predicted on
// the way out and eliminated on the way back, and a second pass corrects them all. Coriolis and centrifugal
// forces are left out, since they go as the square of the sway.
class Step {
 public:
  Step(const Trees& trees, int detail, const Vec& mean, Pushes pushes, Real h, Real theta, const Vec& jolt)
      : trees_(trees),
        detail_(detail),
        pushes_(pushes),
        mean_(mean),
        h_(h),
        b_(theta * h),
        per_theta_(1.0F / theta),
        gravity_(turned_back(trees.batch.rotation,
                             {0.0F, -trees.header.gravity * at_most(trees.batch.scale, 1.0F), 0.0F})),
        jolt_(theta * jolt) {}

  // Returns how violent it was: 1 or more for a whip or a collision.
  Real take() {
    Node* const path = trees_.path;
    path[0].bone = 0;
    path[0].turn = {zero(), 1.0F};
    path[0].rotation = full(diagonal(1.0F));
    path[0].position = zero();
    path[0].twist = {zero(), zero()};
    const Body* body = bodies_of(trees_.header, detail_);
    feel_air(0, *body++, path[0]);
    int top = 0;
    for (int n = 1; n <= trees_.header.bones; ++n) {
      const bool is_last = n == trees_.header.bones;
      if (!is_last && trees_.bones[n].details <= detail_) continue;
      for (const int depth = is_last ? 1 : trees_.bones[n].depth; top >= depth; --top)
        eliminate(path[top], path[top - 1]);
      if (is_last) break;
      ++top;
      predict(n, path[top - 1], path[top]);
      feel_air(n, *body++, path[top]);
      for (int push = 0; push < pushes_.colliders; ++push) collide(trees_.pushes[push], n, path[top]);
      if (pushes_.has_pulls)
        pull(trees_.air[n].pull, path[top].rotation * vec(trees_.bones[n].tip), path[top]);
    }
    correct();
    return violence_;
  }

 private:
  static constexpr float free_turn = 1.5F, widest_turn = 2.4F;  // rad, of a joint
  static constexpr float free_spin = 2;                         // rad/s, of a bone
  static constexpr float widest_sweep = 0.6F;                   // rad in a step
  static constexpr float violent_turn = 0.01F;                  // rad, by a push
  static constexpr float violent_sweep = 0.1F;                  // likewise

  Real push_time() const {
    return at_least(10.0F * b_, 0.5F);
  }  // s, in which a push turns a twig by a radian
  bool is_pushed() const { return pushes_.colliders > 0 || pushes_.has_pulls; }

  static float mean_stiffness(const Bone& bone) {
    return (bone.stiffness[0] + bone.stiffness[1] + bone.stiffness[2]) / 2;
  }

  struct Speed {
    Real plain, folded;  // m/s, and that times the factor on the leaves' drag

    BOUGH_INLINE Real resistance(const Bone& bone) const {
      return bone.bend_wood * plain + bone.bend_leaves * folded;
    }
  };

  BOUGH_INLINE Speed speed_of(const Vec& wind) const {
    const Real square = dot(wind, wind) + tiny;
    const Real r = 1.0F / root(root(1.0F + trees_.header.inverse_square_speed * square));
    const float* f = trees_.header.folding;
    const Real speed = root(square);
    return {speed, speed * at_least(f[0] + r * (f[1] + r * (f[2] + r * (f[3] + r * f[4]))), 0.0F)};
  }

  BOUGH_INLINE Vec twigs_load(const Bone& bone, const Vec& wind) const {
    return speed_of(wind).resistance(bone) * wind;
  }

  BOUGH_INLINE void predict(int n, const Node& parent, Node& node) const {
    const Bone& bone = trees_.bones[n];
    const Joint& joint = trees_.joints[n];
    const Vec drift = joint.rate - 0.5F * cross(joint.angle, joint.rate);
    const Vec angle = joint.angle + b_ * drift;
    const Vec lever = parent.rotation * vec(bone.offset);
    node.bone = n;
    node.turn = trees_.responses[n].turn = parent.turn * turn_by(angle);
    node.rotation = matrix_of(node.turn);
    node.position = parent.position + lever;
    node.twist = {parent.twist.angular + parent.rotation * joint.rate, velocity_at(parent.twist, lever)};
    trees_.responses[n].lever = lever;

    const Real lag = bone.time / (bone.time + b_);
    const Vec stretch = lag * (lag * (angle - joint.first_arm) - joint.second_arm);
    const Sym stiffness = sym(bone.stiffness);
    // The shape at rest has sagged already, and this holds it there.
    const Vec holding = cross(gravity_, vec(bone.carried_lever));
    const Mat map = parent.rotation * torque_map(angle);
    const Vec torque =
        map * (holding - full(stiffness) * (angle + bone.dashpot * drift + bone.weight * stretch)) - holding;
    // Far beyond any sway it stiffens, so that a limp joint does not bounce for ever on its limit.
    const Real size = norm(angle);
    const Real over = at_least(size - free_turn, 0.0F);
    const Real stop = 30 * mean_stiffness(bone) * over * over;
    node.spring_impulse = b_ * (torque - stop * over / size * (parent.rotation * angle));
    // A torque turns with its joint, which couples bend to twist about as stiffly as it is large. A fast mode
    // grows if it is even 1 % stiffer than the solver thinks (at theta 0.55), so that gets a margin.
    constexpr float margin = 1.25F;
    const Real duration = bone.dashpot + margin * b_ * (1.0F + bone.weight * lag * lag);
    node.resistance = b_ * duration * mapped(map, stiffness) + b_ * b_ * (norm(torque) + 4.0F * stop);
  }

  // Sets the node's body to the bone's own mass, weight and drag. The drag's slope acts as more mass.
  BOUGH_INLINE void feel_air(int n, const Body& body, Node& node) const {
    const Bone& bone = trees_.bones[n];
    const Mat& rotation = node.rotation;
    const Vec centre = vec(body.drag_centre);
    const Vec spin = node.twist.angular * rotation;
    const Vec velocity = node.twist.linear * rotation + cross(spin, centre);
    const Vec wind = trees_.air[n].velocity * rotation - velocity;
    const Speed speed = speed_of(wind);
    const Real folded = speed.folded;
    // Wood feels only the wind across it.
    const float wood = (body.wood[0] + body.wood[1] + body.wood[2]) / 2;
    const Vec across = full(sym(body.wood)) * wind;
    const Real across_speed = root(at_least(dot(wind, across), tiny) * (1 / (wood + tiny)));
    // The forces that are left out could feed a whirl, at about the rate of its spin. This takes as much
    // away.
    const Real stirring = body.stirring + body.mass * at_least(norm(spin) - free_spin, 0.0F);
    const Vec force = across_speed * across + body.leaves * folded * wind - stirring * velocity;
    const Real slope = wood * across_speed + body.leaves * folded + stirring;
    const Vec torque = cross(centre, force) - slope * (full(sym(body.spread)) * spin);

    Response& response = trees_.responses[n];
    Vec load = speed.resistance(bone) * wind;
    if (detail_ > 0) {
      response.mean = mean_ * rotation;
      response.gust = wind - trees_.exposures(detail_)[n] * response.mean;
      load = twigs_load(bone, response.gust + bone.exposure * response.mean);
    }
    response.bend = load - bone.bend_stirring * velocity;
    response.bend_lag = bone.bend_lag * (speed.resistance(bone) + bone.bend_stirring);

    const Real more_mass = b_ * slope;
    const Vec first_moment = rotation * vec(body.first_moment);
    const Vec drag_lever = rotation * centre;
    const Vec weight_lever = rotation * vec(body.weight_lever);
    node.force = rotation * force;
    node.push = 0.0F;
    const Real length = norm(drag_lever);
    node.lift = 2.0F * wood * across_speed * speed.plain;
    node.hold = b_ * length * node.lift;
    node.excess = zero();
    node.tension = length * norm(node.force) + dot(weight_lever, gravity_);
    node.body = {mapped(rotation, sym(body.inertia) + more_mass * sym(body.pivot_spread)),
                 skew(first_moment + more_mass * drag_lever), diagonal(body.mass + more_mass),
                 b_ * (rotation * torque + cross(weight_lever - vec(body.weight_lever), gravity_)) -
                     cross(first_moment, jolt_),
                 b_ * node.force - body.mass * jolt_};
  }

  void collide(const LocalPush& push, int n, Node& node) {
    const Bone& bone = trees_.bones[n];
    const Vec span = node.rotation * vec(bone.tip);
    // The nearest points of two segments, by going from one to the other and back.
    const Vec apart = push.start - node.position;
    Vec lever = 0.5F * span;
    Vec away = zero();
    for (int pass = 0; pass < 2; ++pass) {
      const Vec nearest = apart + share_along(push.span, lever - apart) * push.span;
      lever = share_along(span, nearest) * span;
      away = lever - nearest;
    }
    const Real distance = norm(away);
    const Real depth = at_least(push.radius + bone.radius - distance, 0.0F);
    // It has its whole strength at a quarter of its radius. More than a twig can bear would only shake it,
    // since the wood below is pushed by itself. The spring is implicit, and starts softly.
    const Real strength = within(push.strength, 0.0F, 0.5F * bearable(n, span));
    const Real full_depth = 0.25F * push.radius;
    const Real stiffness = at_most(depth / full_depth, 1.0F) * strength / at_least(depth, full_depth);
    apply(stiffness * depth / (distance + 0.2F * push.radius) * away, lever, 2.0F * b_ * b_ * stiffness,
          node);
  }

  // N at a lever, which would turn a bone's joint by a radian.
  BOUGH_INLINE Real bearable(int n, const Vec& lever) const {
    return mean_stiffness(trees_.bones[n]) / norm(lever);
  }

  // A bone that points along a pull bends no further, so the rest goes straight to its parent.
  void pull(const Vec& force, const Vec& lever, Node& node) {
    const Vec taken = shortened(force, at_least(2.0F * bearable(node.bone, lever) - node.push, tiny));
    apply(taken, lever, 0.0F, node);
    node.excess = node.excess + (force - taken);
  }

  // A force, and a mass at its point.
  BOUGH_INLINE void apply(const Vec& force, const Vec& lever, Real mass, Node& node) {
    const Mat coupling = skew(mass * lever);
    Articulated& body = node.body;
    body = {body.inertia - sym(cross(coupling, lever)), body.coupling + coupling, body.mass + mass,
            body.angular_impulse + b_ * cross(lever, force), body.impulse + b_ * force};
    node.push = node.push + norm(force);
    node.hold = node.hold + push_time() * norm(lever) * norm(force);
    const Real turn = norm(lever) * norm(force) / mean_stiffness(trees_.bones[node.bone]);
    violence_ = at_least(violence_, at_most(turn * (1 / violent_turn), 1.0F));
  }

  // Passes what is left on to the parent. The products do not cancel at a soft joint, as the textbook's
  // differences do.
  BOUGH_INLINE void eliminate(Node& node, Node& parent) {
    // A push that is strong for its twig would overshoot in every step, and so would the air on a streaming
    // blade, whose load hangs on its angle. Each damps what it holds, which changes no steady bend.
    node.body.inertia = node.body.inertia + b_ * node.hold;
    node.body.angular_impulse = node.body.angular_impulse - b_ * node.hold * node.twist.angular;
    Response& response = trees_.responses[node.bone];
    const Articulated& body = node.body;
    // A twig that streams or hangs is held by its tension, more stiffly than by its wood. The air counts
    // whichever way it blows, since its load turns with the twig.
    const Sym inertia = body.inertia + b_ * b_ * at_least(node.tension, 0.0F);
    const Mat yield = full(inverse(inertia + node.resistance));
    const Vec unforced = response.unforced = yield * (body.angular_impulse + node.spring_impulse);
    const Mat per_angular = response.per_angular = yield * full(inertia);
    const Mat per_linear = response.per_linear = yield * body.coupling;

    const Mat resistance = full(node.resistance);
    const Vec lever = response.lever;
    const Mat coupling = resistance * per_linear;
    const Sym mass = body.mass - sym(transpose(body.coupling) * per_linear);
    const Vec impulse = body.impulse - unforced * body.coupling;
    const Mat moved = coupling + cross(lever, full(mass));
    Articulated& sum = parent.body;
    sum.inertia = sum.inertia + sym(resistance * per_angular) + sym(cross(lever, transpose(coupling))) -
                  sym(cross(moved, lever));
    sum.coupling = sum.coupling + moved;
    sum.mass = sum.mass + mass;
    sum.angular_impulse =
        sum.angular_impulse + resistance * unforced - node.spring_impulse + cross(lever, impulse);
    sum.impulse = sum.impulse + impulse;
    parent.force = parent.force + node.force;
    const Real length = norm(lever);
    parent.tension = parent.tension + length * norm(node.force);
    parent.lift = parent.lift + node.lift;
    parent.hold = parent.hold + b_ * length * node.lift;
    if (!is_pushed()) return;
    parent.push = parent.push + node.push;
    parent.hold = parent.hold + push_time() * length * node.push;
    pull(node.excess, lever, parent);
  }

  // Here a node's twist is the change of it.
  void correct() {
    Node* const path = trees_.path;
    const Body* body = bodies_of(trees_.header, detail_) + 1;
    const Real per_b = 1.0F / (b_ + 1e-9F);
    const Real most_rate = widest_sweep / at_least(h_, 1e-3F);
    constexpr float easing = 0.15F;  // s, of a dropped joint into its steady turn
    const Real share = h_ / (h_ + easing);
    const Real bend_share = h_ / (h_ + trees_.batch.easing + 0.02F);
    Real sweep = 0.0F;
    move_bend(0, zero());
    for (int n = 1; n < trees_.header.bones; ++n) {
      const Bone& bone = trees_.bones[n];
      const Node& parent = path[bone.depth - 1];
      Node& node = path[bone.depth];
      // A dropped bone has the gusts of the one that carries it.
      node.bone = bone.details > detail_ ? n : parent.bone;
      if (node.bone != n) {
        const Response& carrier = trees_.responses[node.bone];
        follow(n, twigs_load(bone, carrier.gust + trees_.exposures(detail_)[n] * carrier.mean), share,
               bend_share);
        continue;
      }
      const Response& response = trees_.responses[n];
      const Vec linear = velocity_at(parent.twist, response.lever);
      const Vec own =
          response.unforced - response.per_angular * parent.twist.angular - response.per_linear * linear;
      node.twist = {parent.twist.angular + own, linear};
      node.turn = response.turn;
      const Vec centre = turned(node.turn, vec((body++)->drag_centre));
      move_bend(n, per_b * turned_back(node.turn, velocity_at(node.twist, centre) + jolt_));

      Joint& joint = trees_.joints[n];
      const Vec change = turned_back(parent.turn, own);
      const Vec rate = boxed(joint.rate + change, most_rate);
      const Vec drift = rate * torque_map(joint.angle + b_ * rate);
      const Vec angle = joint.angle + b_ * drift;
      const Real lag = bone.time / (bone.time + b_);
      const Vec stretch = lag * (angle - joint.first_arm);
      joint.first_arm = joint.first_arm + per_theta_ * (angle - stretch - joint.first_arm);
      joint.second_arm = joint.second_arm + per_theta_ * (1.0F - lag) * (stretch - joint.second_arm);
      joint.angle = shortened(joint.angle + h_ * drift, widest_turn);
      joint.rate = boxed(joint.rate + per_theta_ * change, most_rate);
      sweep = at_least(dot(rate, rate), sweep);
    }
    violence_ = at_least(sweep * h_ * h_ * (1 / (violent_sweep * violent_sweep)), violence_);
  }

  // Twigs feel the bone's acceleration as a load.
  BOUGH_INLINE void move_bend(int n, const Vec& acceleration) const {
    const Response& response = trees_.responses[n];
    const Vec target = boxed(response.bend - trees_.bones[n].bend_inertia * acceleration, fastest * fastest);
    Vec& bend = trees_.joints[n].bend;
    bend = bend +
           h_ / (at_least(response.bend_lag + 0.5F * h_, h_) + trees_.batch.easing + tiny) * (target - bend);
    trees_.batch.load = at_least(dot(bend, bend), trees_.batch.load);
  }

  BOUGH_INLINE void follow(int n, const Vec& load, Real share, Real bend_share) const {
    Joint& joint = trees_.joints[n];
    joint.bend = joint.bend + bend_share * (boxed(load, fastest * fastest) - joint.bend);
    trees_.batch.load = at_least(dot(joint.bend, joint.bend), trees_.batch.load);
    const Vec linear = rows(trees_.bones[n].steady) * joint.bend;
    // Wood turns out of the wind as it bends. What motion it had dies away.
    const Vec target = 1.0F / root(1.0F + 2.0F * dot(linear, linear)) * linear;
    joint.rate = (1.0F - share) * joint.rate;
    joint.angle = joint.first_arm =
        shortened(joint.angle + share * (target - joint.angle) + h_ * joint.rate, widest_turn);
    joint.second_arm = zero();
  }

  const Trees trees_;
  int detail_;
  Pushes pushes_;
  Vec mean_;  // m/s, of the wind at the reference height
  Real h_, b_, per_theta_;
  Vec gravity_;
  Vec jolt_;  // m/s, by which the ground's velocity changes in b
  Real violence_ = 0.0F;
};

// NOLINTEND(modernize-*, misc-*-in-header*)
