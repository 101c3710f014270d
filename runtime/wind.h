// ---- The wind ----
// NOLINTBEGIN(modernize-*, misc-*-in-header*)

// Plane waves of velocity, from 200 m long down to 1.5 m, with von Karman's spectrum for a scale of 30 m.
class Gusts {
 public:
  Gusts(const Stand& stand, const Batch& batch, Real deviation) {
    float waves = 1 / 200.0F;  // in a metre
    Real sum = 0.0F;
    for (int n = 0; n < count; ++n, waves *= 1.386F) {
      // Directions are spread by irrational steps.
      const auto spread = [n](float step, float shift) { return sine(static_cast<float>(n) * step + shift); };
      const Vec along = unit({spread(0.382F, 0.25F), 0.6F * spread(0.755F, 0.1F), spread(0.382F, 0)});
      const Vec across = unit(cross(along, Vec{0.6F * spread(0.57F, 0), spread(0.57F, 0.25F), 0.3F}));
      const Real scaled = 30 * waves * 8.4F;
      Real cube_root = root(root(1.0F + scaled * scaled));
      for (int pass = 0; pass < 4; ++pass) cube_root = root(root((1.0F + scaled * scaled) * cube_root));
      const Real power = scaled * root(cube_root) / (1.0F + scaled * scaled);
      sum = sum + power;
      amplitudes_[n] = root(power) * turned_back(batch.rotation, across);
      numbers_[n] = waves * batch.scale * turned_back(batch.rotation, along);
      for (int lane = 0; lane < lanes; ++lane) {
        // In doubles, so that they stay smooth for ever. Each also runs on by itself, as eddies turn over.
        const double turns = 0.618 * n + waves * (along.x[0] * (batch.position.x[lane] - stand.drift[0]) +
                                                  along.y[0] * (batch.position.y[lane] - stand.drift[1]) +
                                                  along.z[0] * (batch.position.z[lane] - stand.drift[2]) +
                                                  (n % 2 == 0 ? 0.2 : -0.2) * stand.travel);
        phases_[n][lane] = static_cast<float>(turns - static_cast<double>(static_cast<int64_t>(turns)));
      }
    }
    // A wave's mean square is half its amplitude's, and about a third of that is along the wind.
    for (Vec& amplitude : amplitudes_) amplitude = deviation * root(6.0F / sum) * amplitude;
  }

  BOUGH_INLINE Vec at(const Vec& point) const {
    Vec sum = zero();
    for (int n = 0; n < count; ++n) sum = sum + sine(phases_[n] + dot(numbers_[n], point)) * amplitudes_[n];
    return sum;
  }

 private:
  static constexpr int count = 16;
  static Vec unit(const Vec& a) { return 1.0F / norm(a) * a; }

  Vec numbers_[count], amplitudes_[count];
  Real phases_[count];
};

// Calls body(bone, its Air) for the bones that a detail moves.
template <class Do>
BOUGH_INLINE void for_wind_points(const Trees& trees, int detail, const Do& body) {
  for (int n = 0; n < trees.header.bones; ++n) {
    if (trees.bones[n].details > detail) body(n, trees.air[n]);
  }
}

void add_games_points(const Trees& trees, int detail, const BoughWind& wind) {
  Vec places[most_points];
  Vec velocities[most_points];
  const int count = wind.points < most_points ? wind.points : most_points;
  for (int n = 0; n < count; ++n) {
    places[n] = into_trees(trees.batch, wind.positions[n]);
    velocities[n] = turned_back(trees.batch.rotation, given(wind.velocities[n], fastest));
  }
  for_wind_points(trees, detail, [&](int /*bone*/, Air& air) {
    Vec sum = zero();
    Real weights = 0.0F;
    for (int n = 0; n < count; ++n) {
      const Vec apart = air.place - places[n];
      const Real weight = 1.0F / (dot(apart, apart) + 1e-4F);
      sum = sum + weight * velocities[n];
      weights = weights + weight;
    }
    air.velocity = air.velocity + 1.0F / weights * sum;
  });
}

void add_games_bones(const Trees& trees, int detail, const BoughWind& wind) {
  const ptrdiff_t bones = trees.header.bones;
  for_wind_points(trees, detail, [&](int n, Air& air) {
    Vec own = zero();
    for (int lane = 0; lane < trees.count; ++lane) {
      const float* told = wind.at_bones[(trees.first + lane) * bones + n];
      own.x[lane] = finite(told[0], fastest);
      own.y[lane] = finite(told[1], fastest);
      own.z[lane] = finite(told[2], fastest);
    }
    air.velocity = air.velocity + turned_back(trees.batch.rotation, own);
  });
}

void add_blast(const Trees& trees, int detail, const LocalPush& blast) {
  for_wind_points(trees, detail, [&](int /*bone*/, Air& air) {
    const Vec away = air.place - blast.start;
    const Real inside = at_least(1.0F - dot(away, away) / (blast.radius * blast.radius), 0.0F);
    air.velocity =
        air.velocity + inside * inside * (blast.vector + blast.strength / (norm(away) + 1e-3F) * away);
  });
}

// Returns the mean wind at the reference height.
Vec find_air(const Stand& stand, const Trees& trees, int detail, const BoughWind& wind) {
  const Vec mean = turned_back(trees.batch.rotation, given(wind.velocity, fastest));
  const Vec carried = turned_back(trees.batch.rotation, trees.batch.velocity);
  const Body* body = bodies_of(trees.header, detail);
  for_poses(trees, detail, [&](int n, const Quat& turn, const Vec& position) {
    trees.air[n].place = position + turned(turn, vec((body++)->drag_centre));
    trees.air[n].velocity = trees.exposures(detail)[n] * mean - carried;
  });
  if (finite(wind.turbulence, 1) > 0) {
    const Gusts gusts(stand, trees.batch, finite(wind.turbulence, 1) * norm(mean));
    for_wind_points(trees, detail,
                    [&](int /*bone*/, Air& air) { air.velocity = air.velocity + gusts.at(air.place); });
  }
  if (wind.points > 0 && wind.positions != nullptr && wind.velocities != nullptr)
    add_games_points(trees, detail, wind);
  if (wind.at_bones != nullptr) add_games_bones(trees, detail, wind);
  return mean;
}

// NOLINTEND(modernize-*, misc-*-in-header*)
