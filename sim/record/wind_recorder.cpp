#include "sim/record/wind_recorder.h"

#include "sim/record/layout.h"
#include "sim/scene/weather.h"
#include "sim/tree/spread.h"

namespace bough {

WindRecorder::WindRecorder(hdf5::File& file, TimeSeries& series, const Scene& scene, Backend backend,
                           std::size_t chunk_frames)
    : scene_(scene), spin_up_series_(file, chunk_frames) {
  std::vector<Stations> stations;
  for (const Tree& tree : scene.trees) {
    std::vector<int> segments =
        spread_segments(tree.skeleton, static_cast<int>(scene.experiment.record.wind_points));
    file.write(tree_path(tree.name) + "/stations/segment", segments, "1");
    winds_.emplace_back(scene, tree, stations.emplace_back(tree.skeleton, std::move(segments)));
  }
  if (scene.experiment.model_wind() == ModelWind::empty_tunnel)
    empty_tunnel_ = std::make_unique<EmptyTunnel>(scene, backend, std::move(stations));
  spin_up_ = add_datasets(spin_up_series_, std::string(spin_up_prefix));
  recorded_ = add_datasets(series, "");
}

WindRecorder::Datasets WindRecorder::add_datasets(TimeSeries& series, const std::string& prefix) const {
  Datasets datasets{&series.add<Vec3f>(prefix + "wind/weather", {}, "m/s")};
  for (std::size_t n = 0; n < winds_.size(); ++n) {
    const auto add = [&](ModelWind wind) {
      return &series.add<Vec3f>(prefix + station_wind_path(scene_.trees[n].name, wind),
                                {winds_[n].stations().size()}, "m/s", TimeSeries::Precision::rounded);
    };
    datasets.ambient.push_back(add(ModelWind::ambient));
    if (scene_.flow) datasets.local.push_back(add(ModelWind::local));
    if (empty_tunnel_) datasets.empty.push_back(add(ModelWind::empty_tunnel));
  }
  return datasets;
}

void WindRecorder::prepare() {
  if (empty_tunnel_) empty_tunnel_->next_frame();
}

void WindRecorder::capture(const Simulation& simulation) {
  const bool spinning_up = simulation.step() < 0;
  const auto& [weather, ambient, local, empty] = spinning_up ? spin_up_ : recorded_;
  weather->append_one(weather_at(scene_, simulation.time()));
  for (std::size_t n = 0; n < winds_.size(); ++n) {
    ambient[n]->append(winds_[n].ambient(simulation.time(), simulation.load_strength()));
    if (!local.empty()) local[n]->append(winds_[n].local(simulation.tree(n)));
    if (!empty.empty()) empty[n]->append(empty_tunnel_->wind(n));
  }
  if (spinning_up) spin_up_series_.commit(spin_up_series_.frames() + 1);
}

}  // namespace bough
