#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "api/crossing.h"
#include "core/text.h"
#include "sim/results/facts.h"
#include "sim/results/modes.h"
#include "sim/results/risk_cases.h"
#include "sim/results/scores.h"

namespace bough {
namespace {

GuestModel as_guest(const OwnModel& model) {
  return {model.name, [&model](const std::string& tree, const MotionInput& input, std::span<Vec3f> tips) {
            const std::vector<Vector> moved =
                model.play({tree, input.time, input.dt, public_vectors(input.wind),
                            public_vector(input.weather.as<double>())});
            const auto refuse = [&](const std::string& what) {
              throw InputError(fmt::format("the model {} gave {} at {:g} s, for tree {}",
                                           in_quotes(model.name), what, input.time, in_quotes(tree)));
            };
            if (moved.size() != tips.size())
              refuse(fmt::format("{} displacements for {} tracked tips", moved.size(), tips.size()));
            for (std::size_t n = 0; n < tips.size(); ++n) {
              if (!(norm(own_vector(moved[n])) < 1e9))
                refuse(fmt::format("no finite displacement in row {}", n));
              tips[n] = own_vector(moved[n]).as<float>();
            }
          }};
}

}  // namespace

Result inspect(const std::filesystem::path& file, const std::vector<std::string>& settings) {
  return with_public_errors([&] {
    const Json facts = facts_as_json({file, settings});
    return Result{json_text(facts), facts.value("warnings", std::vector<std::string>())};
  });
}

Modes modes(const std::filesystem::path& input, const std::vector<std::string>& settings, int count) {
  return with_public_errors([&] {
    require_mode_count(count);
    const Scene scene = make_trees_alone(Input{input, settings}.experiment());
    Modes result{{.warnings = warnings_of(scene)}};
    const std::vector<std::vector<Mode>> found = modes_of(scene, count, result.warnings);
    result.json = json_text(modes_as_json(scene.stands, found));
    for (std::size_t n = 0; n < found.size(); ++n) {
      std::vector<Vector>& ends = result.ends.emplace_back();
      for (const Cylinder& segment : scene.stands[n].tree.skeleton)
        ends.push_back(public_vector(scene.stands[n].base() + segment.end));
      auto& shapes = result.shapes.emplace_back();
      for (const Mode& mode : found[n]) shapes.push_back(public_vectors(mode.displacement));
    }
    return result;
  });
}

Result risk(const std::filesystem::path& input, const std::vector<std::string>& settings,
            const Progress& progress) {
  return with_public_errors([&] {
    const RiskCases cases({input, settings});
    const std::vector<RiskCase> assessed =
        cases.assess(best_backend(), progress ? progress : [](double /*done*/) {});
    return Result{json_text(risk_as_json(assessed, cases.warnings())), cases.warnings()};
  });
}

Result compare(const std::filesystem::path& recording, const std::vector<std::string>& settings,
               const std::vector<OwnModel>& models) {
  return with_public_errors([&] {
    std::vector<GuestModel> guests(models.size());
    std::ranges::transform(models, guests.begin(), as_guest);
    const Recording opened(recording);
    const Comparison comparison = compare_models(opened, settings, guests);
    return Result{json_text(comparison_as_json(opened, comparison)), comparison.warnings};
  });
}

}  // namespace bough
