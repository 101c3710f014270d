#pragma once

// The kernels between the trees and the air: gusts at the drag points, and the exchange with the solver.

#include "fluid/gust_volume.h"
#include "fluid/point_exchange.h"
#include "sim/dynamics/stand_kernels.h"

namespace bough {

// Reads a lattice of the undisturbed wind. Beyond it, the wind is as at its edge.
struct GustReader {
  static constexpr int profile_levels = 8;  // to each spacing
  struct Reading {
    Vec3f gust;     // m/s in the world's axes
    float profile;  // as in SegmentWind
  };

  GustRing gusts;
  const float* profile;
  Yaw<float> to_tunnel;
  Vec3f origin, farthest;  // in spacings from node 0
  float per_metre;         // spacings

  // position(lane) is in m along the world's axes, from a stand's origin and with z from the ground. Calls
  // take(lane, Reading).
  template <class Team, class Position, class Take>
  BOUGH_KERNEL void read(Team team, const Position& position, const Take& take) const {
    typename Team::template Local<GustCell> cells;
    typename Team::template Local<float> levels;
    typename Team::template Local<Reading> readings;
    team.each([&](int lane) BOUGH_LANE {
      Vec3f place = origin + per_metre * to_tunnel(position(lane));
      // In this order a NaN becomes zero, so a tree that has diverged reads nothing out of bounds.
      place = {min(max(0.0F, place.x), farthest.x),
               min(max(static_cast<float>(gusts.first_row), place.y), farthest.y),
               min(max(0.0F, place.z), farthest.z)};
      cells.set(lane, GustCell::at(gusts, place));
      levels.set(lane, profile_levels * place.z);
    });
    team.first(lane_count, [&](int lane) BOUGH_LANE {
      const float level = levels.get(lane);
      const auto below = static_cast<int>(level);
      readings.set(lane,
                   {cells.get(lane).read(gusts), profile[below] + (level - static_cast<float>(below)) *
                                                                      (profile[below + 1] - profile[below])});
    });
    team.each([&](int lane) BOUGH_LANE {
      Reading reading = readings.get(lane);
      take(lane, Reading{Yaw<float>{to_tunnel.cosine, -to_tunnel.sine}(reading.gust), reading.profile});
    });
  }
};

// Moves each segment on to its next pair of gusts, where it now is.
struct ReadGusts {
  StandView stand;
  GustReader reader;
  float kept;  // 1, or 0 to forget any solver's part

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    const Lanes<Siting>& sitings = pinned(stand.copy_rows[batch].siting);
    for (int r = 0; r < stand.segment_rows; ++r) {
      SegmentRow& row = pinned(stand.segments_of(batch)[r]);
      reader.read(
          team,
          [&](int lane) BOUGH_LANE {
            Siting siting = sitings.get(lane);
            return Vec3f{siting.base.x, siting.base.y, siting.lift} + siting.placed(row.position.get(lane));
          },
          [&](int lane, const GustReader::Reading& reading) BOUGH_LANE {
            SegmentWind wind = row.wind.get(lane);
            row.wind.set(lane, {kept * wind.resolved, kept * wind.gain + (1 - kept), wind.later_gust,
                                reading.gust * sitings.get(lane).axes, reading.profile});
          });
    }
  }
};

// Short gusts are carried by the wind, so they weaken with it in a crown's shelter.
struct GustGain {
  float least_profile;              // at the lowest cells' centres
  float square_mean, square_gusts;  // m^2/s^2: of the mean at the reference height, and of all components
  float calm;                       // m/s there. A wind that drops to nothing shows no shelter

  BOUGH_KERNEL float operator()(const Vec3f& resolved, float own_profile) const {
    const float profile = max(own_profile, least_profile);
    const float floor = calm * profile + 1e-6F;
    return min((norm(resolved) + floor) / (std::sqrt(square(profile) * square_mean + square_gusts) + floor),
               2.0F);
  }
};

// The wind with no tree in the way, at points that stand still. A batch is sixteen of them.
struct ReadAmbientWind {
  GustReader reader;
  const Vec3f* positions;
  const PointValues* resolved;  // in the tunnel's axes; null with no solver
  GustGain gain;
  Vec3f mean_wind;  // as in StepLoad
  float strength;
  int count;
  Vec3f* winds;  // m/s in the world's axes

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    const int first = batch * lane_count;
    typename Team::template Local<GustReader::Reading> readings;
    reader.read(
        team, [&](int lane) BOUGH_LANE { return positions[min(first + lane, count - 1)]; },
        [&](int lane, const GustReader::Reading& reading) BOUGH_LANE { readings.set(lane, reading); });
    team.first(min(lane_count, count - first), [&](int lane) BOUGH_LANE {
      const GustReader::Reading reading = readings.get(lane);
      Vec3f wind = reading.gust + reading.profile * mean_wind;
      if (resolved != nullptr) {
        const PointValues& sample = resolved[first + lane];
        const Vec3f own{sample[0], sample[1], sample[2]};
        wind = Yaw<float>{reader.to_tunnel.cosine, -reader.to_tunnel.sine}(own) +
               gain(own, reading.profile) * wind;
      }
      winds[first + lane] = strength * wind;
    });
  }
};

// A stand's drag points among the solver's: one at each segment's centre.
struct DragPoints {
  StandView stand;
  PointExchange::Points points;
  Yaw<float> to_tunnel;

  // Calls body(row, the segment's lane, its copy's lane, point). A batch's copies lie side by side.
  template <class Team, class Body>
  BOUGH_KERNEL void each(Team team, int batch, const Body& body) const {
    const int copies = stand.copies_in(batch);
    const std::ptrdiff_t first = std::ptrdiff_t{stand.first_copy(batch)} * stand.segments;
    if (stand.width > 1) {
      return team.share(stand.segments, [&](int segment) BOUGH_LANE {
        const Slot slot = stand.segment_slots[segment];
        body(stand.segments_of(batch)[slot.row], slot.lane, 0, first + segment);
      });
    }
    for (int segment = 0; segment < stand.segments; ++segment) {
      SegmentRow& row = pinned(stand.segments_of(batch)[stand.segment_slots[segment].row]);
      const std::ptrdiff_t point = first + std::ptrdiff_t{segment} * copies;
      const auto in_lane = [&](int lane) BOUGH_LANE { body(row, lane, lane, point + lane); };
      if (copies == lane_count) {
        team.each(in_lane);
      } else {
        team.first(copies, in_lane);
      }
    }
  }
};

// Trees stand in the grid's even layers.
struct PlaceDragPoints {
  DragPoints drag;
  Vec3f origin;     // of the stand, in cells
  float per_metre;  // cell widths
  float per_aspect;

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    const Lanes<Siting>& sitings = pinned(drag.stand.copy_rows[batch].siting);
    drag.each(team, batch, [&](SegmentRow& row, int lane, int copy, std::ptrdiff_t point) BOUGH_LANE {
      Siting siting = sitings.get(copy);
      Vec3f offset = drag.to_tunnel(siting.base + siting.placed(row.position.get(lane)));
      offset.z *= per_aspect;
      Vec3f place = origin + per_metre * offset;
      Vec3f& out = drag.points.places[point];
      out.x = place.x;
      out.y = place.y;
      out.z = place.z;
    });
  }
};

// Dense foliage can take more from a cell in one interval than the cell's air has. Leaning on the last wind
// by that ratio, the loading, keeps the exchange stable, and changes nothing in a steady state.
struct TakeSamples {
  DragPoints drag;
  GustGain gain;
  Lanes<float>* heaviest_loading;  // for each batch

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    const Lanes<Siting>& sitings = pinned(drag.stand.copy_rows[batch].siting);
    typename Team::template Local<float> heaviest;
    drag.each(team, batch, [&](SegmentRow& row, int lane, int copy, std::ptrdiff_t point) BOUGH_LANE {
      const PointValues& sample = drag.points.values[point];
      const float loading = sample[3];
      Vec3f sampled =
          Yaw<float>{drag.to_tunnel.cosine, -drag.to_tunnel.sine}({sample[0], sample[1], sample[2]});
      SegmentWind wind = row.wind.get(lane);
      Vec3f resolved = (sampled * sitings.get(copy).axes + loading * wind.resolved) / (1 + loading);
      row.wind.set(
          lane, {resolved, gain(resolved, wind.profile), wind.earlier_gust, wind.later_gust, wind.profile});
      heaviest.set(copy, max(heaviest.get(copy), loading));
    });
    team.each([&](int lane) BOUGH_LANE { heaviest_loading[batch].set(lane, heaviest.get(lane)); });
  }
};

// Gives the points the opposite of the impulse that the air has given the segments, and clears that.
struct HandOverDrag {
  DragPoints drag;
  float per_mass, per_second;  // of a cell's air, and of the interval

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    const Lanes<Siting>& sitings = pinned(drag.stand.copy_rows[batch].siting);
    drag.each(team, batch, [&](SegmentRow& row, int lane, int copy, std::ptrdiff_t point) BOUGH_LANE {
      Siting siting = sitings.get(copy);
      DragSum sum = row.sum.get(lane);
      const float factor = per_mass * siting.load;
      Vec3f acceleration = -factor * per_second * drag.to_tunnel(siting.placed(sum.impulse));
      PointValues& out = drag.points.values[point];
      out[0] = acceleration.x;
      out[1] = acceleration.y;
      out[2] = acceleration.z;
      out[3] = factor * siting.scale * sum.resistance;
      row.sum.set(lane, {});
    });
  }
};

}  // namespace bough
