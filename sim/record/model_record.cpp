#include "sim/record/model_record.h"

#include "sim/motion/mixture.h"
#include "sim/motion/model_kinds.h"
#include "sim/record/layout.h"
#include "sim/record/parameter_record.h"
#include "sim/record/replay.h"
#include "sim/record/series.h"
#include "sim/scene/lineup.h"

namespace bough {

void record_models(hdf5::File& file, const Scene& scene, std::size_t tree, std::size_t chunk_frames) {
  if (models_named(scene.experiment.compare.models).empty()) return;
  const Replay replay(file, scene.experiment, scene.trees[tree]);
  const ModelContext context = model_context(scene, tree, replay.stations());
  TimeSeries series(file, chunk_frames);
  std::vector<std::pair<std::unique_ptr<MotionModel>, TimeSeries::Dataset*>> players;
  for (const auto& [kind, parameters, fitted] : lineup(scene, tree, context, replay.bend())) {
    const std::string path = model_path(context.tree.name, kind->name);
    players.emplace_back(make_model(*kind, context, parameters),
                         &series.add<Vec3f>(path + "/displacement", {replay.tips().size()}, "m"));
    file.set_flag(path, "fitted", fitted);
    write_parameters(file, path + "/parameters", parameters);
  }

  std::vector<Vec3f> ends(replay.tips().size());
  replay.play([&](std::ptrdiff_t frame, const MotionInput& input) {
    for (const auto& [model, displacement] : players) {
      if (frame >= 0 || model->state_bytes() > 0) model->advance(input);
      if (frame < 0) continue;
      model->ends(replay.tips(), ends);
      displacement->append<Vec3f>(ends);
    }
    if (frame >= 0) series.commit(frame + 1);
  });
  series.finish();
}

}  // namespace bough
