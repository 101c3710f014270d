#include "sim/record/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "sim/models/motion_model.h"
#include "sim/record/output_claim.h"
#include "sim/record/series.h"
#include "sim/record/tree_description.h"

namespace bough {
namespace {

hdf5::File open_recording(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    throw InputError(path.string() + ": there is no such file");
  const std::string not_ours =
      path.string() + ": this is not a Bough recording. Make one with `bough run INPUT -o RUN.h5`";
  if (std::ifstream(path) && !hdf5::File::is_one(path)) throw InputError(not_ours);
  hdf5::File file = hdf5::File::open(path);
  if (file.has_attribute(".", "modes_format_version"))
    throw InputError(path.string() +
                     ": this holds mode shapes from `bough modes`, not a recording. Read it with h5py");
  if (file.has_attribute(".", "fit_format_version"))
    throw InputError(path.string() +
                     ": this is a fit, not a recording. Use it with --set compare.fit=" + path.string());
  if (!file.has_attribute(".", "format_version") || !file.has_attribute(".", "bough_version"))
    throw InputError(not_ours);
  const double format = file.number(".", "format_version");
  if (format > recording_format) {
    throw InputError(
        fmt::format("{}: its format is {:g}, but this Bough reads only up to {}. Use Bough {} or later",
                    path.string(), format, recording_format, file.text(".", "bough_version")));
  }
  return file;
}

}  // namespace

Loads loads_in(const hdf5::File& file, const StandGroup& group, std::size_t frames) {
  const std::string path = group.path();
  const hdf5::Shape row = group.shape();
  FrameReader<Vec3> drags(file, path + "/drag", row, frames);
  FrameReader<Vec3> moments(file, path + "/base_moment", row, frames);
  std::vector<Vec3> totals(group.copies);
  std::vector<Vec3> forces(frames);
  std::vector<double> peaks(frames);
  const auto share = [](std::size_t count) { return 1 / static_cast<double>(count); };
  for (std::size_t frame = 0; frame < frames; ++frame) {
    const std::span<const Vec3> each = drags.at(frame);
    for (std::size_t n = 0; n < each.size(); ++n) {
      totals[n] += share(frames) * each[n];
      forces[frame] += share(each.size()) * each[n];
    }
    for (const Vec3& moment : moments.at(frame))
      peaks[frame] = max(peaks[frame], std::hypot(moment.x, moment.y));
  }
  Loads loads{.peak_moment = peak_of(peaks)};
  Vec3 direction;
  for (const Vec3& total : totals) {
    loads.mean_drag.value += share(totals.size()) * norm(total);
    direction += total;
  }
  std::vector<double> along(frames);
  std::ranges::transform(forces, along.begin(),
                         [&](const Vec3& force) { return dot(force, normalized(direction)); });
  const bool has_gusts = file.has(path + "/crown_gust");
  loads.mean_drag.error = error_of_mean(
      along, has_gusts ? file.read<double>(path + "/crown_gust", 0, frames) : std::vector<double>());
  return loads;
}

CopySummary over_all(std::span<const CopySummary> copies) {
  CopySummary all{.scale = 0};
  const auto count = static_cast<double>(copies.size());
  for (const CopySummary& copy : copies) {
    all.position += copy.position / count;
    all.scale += copy.scale / count;
    all.mean_drag += copy.mean_drag / count;
    all.peak_moment = max(all.peak_moment, copy.peak_moment);
    all.top_wind.speed += copy.top_wind.speed / count;
    all.top_wind.deviation += copy.top_wind.deviation / count;
  }
  return all;
}

Recording::Recording(const std::filesystem::path& path)
    : path_(path), file_(open_recording(path)), frames_(file_.shape("time").front()) {}

bool Recording::looks_like_one(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  return ending == ".h5" || ending == ".hdf5" || hdf5::File::is_one(path);
}

std::string Recording::why_incomplete() const {
  if (OutputClaim::is_held(path_)) return "Its run is still going, and plays the cheap models at the end";
  const std::string reason = attribute("stopped_by");
  return "It ended early: " + (reason.empty()
                                   ? "the run was killed, or could not write, before it could play the cheap "
                                     "models. `bough run --resume` finishes it"
                                   : reason);
}

double Recording::duration() const {
  return frames_ == 0 ? 0 : file_.read<double>("time", frames_ - 1, 1).front();
}

std::vector<StandGroup> Recording::stands() const {
  std::vector<StandGroup> stands;
  for (const std::string& name : file_.children("trees")) stands.push_back({name});
  for (const std::string& name : file_.children("stands"))
    stands.push_back({name, true, file_.shape("stands/" + name + "/copies/position").front()});
  return stands;
}

std::vector<std::string> Recording::models(const StandGroup& stand) const {
  std::vector<std::string> names = file_.children(stand.path() + "/models");
  std::erase(names, reference_model);
  return names;
}

bool Recording::fitted(const StandGroup& stand, const std::string& model) const {
  return file_.has_attribute(stand.model(model), "fitted") && file_.number(stand.model(model), "fitted") != 0;
}

bool Recording::has_poses(const StandGroup& stand) const {
  return file_.has(stand.model(reference_model) + "/joint_angle");
}

StressSummary Recording::stress(const StandGroup& stand) const {
  const std::string path = stand.path();
  StressSummary stress;
  if (const std::size_t count = segments(stand); file_.has(path + "/peak_stress_ratio") && count > 0) {
    const std::vector<Placement> placements = read_copies(file_, stand);
    const auto ratios = read_each<float>(file_, stand, "/peak_stress_ratio", count);
    const auto starts = file_.read<Vec3>(path + "/rest/start", 0, count);
    const std::size_t worst = std::ranges::max_element(ratios) - ratios.begin();
    stress.peak_ratio = ratios[worst];
    if (file_.has(path + "/peak_twist_ratio"))
      stress.peak_twist_ratio = std::ranges::max(read_each<float>(file_, stand, "/peak_twist_ratio", count));
    stress.peak_copy = worst / count;
    stress.peak_at = placements[stress.peak_copy].placed(starts[worst % count] - starts.front());
  }
  const auto number = [&](const std::string& name) {
    return file_.has_attribute(path, name.c_str()) ? std::optional(file_.number(path, name.c_str()))
                                                   : std::nullopt;
  };
  const auto first_to_fail = [&](const std::string& kind) {
    StressSummary::FirstToFail first{number(kind + "_speed"), number(kind + "_speed_error"),
                                     number(kind + "_height")};
    first.copy = static_cast<std::size_t>(clamp(number(kind + "_copy").value_or(0), 0.0, 1e9));
    if (const std::string note = kind + "_note"; file_.has_attribute(path, note.c_str())) {
      first.note = file_.text(path, note.c_str());
    } else if (!first.speed) {
      first.note =
          stress.peak_ratio || complete() ? "the version that ran it found none" : "the run has not finished";
    }
    return first;
  };
  stress.breaking = first_to_fail("breaking");
  stress.uprooting = first_to_fail("uprooting");
  stress.storm_duration = number("storm_duration");
  stress.storm_turbulence_intensity = number("storm_turbulence_intensity");
  return stress;
}

std::vector<CopySummary> Recording::copies(const StandGroup& stand) const {
  std::vector<CopySummary> copies;
  for (const Placement& copy : read_copies(file_, stand)) copies.push_back({copy.base, copy.scale});
  const auto for_each_value = [&](const char* name, const auto& take) {
    FrameReader<Vec3f> reader(file_, stand.path() + name, stand.shape(), frames_);
    for (std::size_t frame = 0; frame < frames_; ++frame) {
      const std::span<const Vec3f> values = reader.at(frame);
      for (std::size_t n = 0; n < values.size(); ++n) take(n, values[n].as<double>());
    }
  };
  const auto count = static_cast<double>(frames_);
  std::vector<Vec3> drags(copies.size());
  std::vector<Vec3> winds(copies.size());
  std::vector<double> variances(copies.size());
  for_each_value("/drag", [&](std::size_t n, const Vec3& drag) { drags[n] += drag / count; });
  for_each_value("/base_moment", [&](std::size_t n, const Vec3& moment) {
    copies[n].peak_moment = max(copies[n].peak_moment, std::hypot(moment.x, moment.y));
  });
  for_each_value("/top_wind", [&](std::size_t n, const Vec3& wind) { winds[n] += wind / count; });
  for_each_value("/top_wind", [&](std::size_t n, const Vec3& wind) {
    variances[n] += square(dot(wind - winds[n], normalized(winds[n]))) / count;
  });
  for (std::size_t n = 0; n < copies.size(); ++n) {
    copies[n].mean_drag = norm(drags[n]);
    copies[n].top_wind = {norm(winds[n]), std::sqrt(variances[n])};
  }
  if (const std::size_t each = segments(stand); file_.has(stand.path() + "/peak_stress_ratio") && each > 0) {
    const auto ratios = read_each<float>(file_, stand, "/peak_stress_ratio", each);
    for (std::size_t n = 0; n < copies.size(); ++n)
      copies[n].peak_stress_ratio = std::ranges::max(std::span(ratios).subspan(n * each, each));
  }
  for (const auto& [name, member] : {std::pair{"/copies/breaking_speed", &CopySummary::breaking_speed},
                                     std::pair{"/copies/uprooting_speed", &CopySummary::uprooting_speed}}) {
    if (!file_.has(stand.path() + name)) continue;
    const auto speeds = file_.read<double>(stand.path() + name, 0, copies.size());
    for (std::size_t n = 0; n < copies.size(); ++n) {
      if (std::isfinite(speeds[n])) copies[n].*member = speeds[n];
    }
  }
  return copies;
}

std::vector<std::string> Recording::overloads() const {
  std::vector<std::string> sentences;
  const auto tell = [&](const char* attribute, const char* key, const char* limit, const char* outcome) {
    if (could_fail() && file_.number("failures", key) != 0) return;
    double count = 0;
    std::string name;
    for (const StandGroup& stand : stands()) {
      const double own =
          file_.has_attribute(stand.path(), attribute) ? file_.number(stand.path(), attribute) : 0;
      count += own;
      if (own > 0) name = stand.name;
    }
    if (count == 0) return;
    sentences.push_back(
        fmt::format("{} {}, but damage.{} is off, so the run goes on as if nothing {}",
                    count > 1 ? fmt::format("{:g} trees", count) : fmt::format("tree {}", in_quotes(name)),
                    limit, key, outcome));
  };
  tell("trees_past_strength", "breaking", "had wood past the breaking stress", "broke");
  tell("trees_past_anchorage", "uprooting", "had a base moment past the anchorage", "fell");
  return sentences;
}

}  // namespace bough
