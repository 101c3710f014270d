#include "sim/run/trajectories.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/table_rows.h"
#include "core/text.h"
#include "sim/models/model_kinds.h"
#include "sim/record/frame_reader.h"
#include "sim/record/output.h"
#include "sim/record/tree_description.h"

namespace bough {
namespace {

struct Tip {
  std::string tree;    // as CSV
  std::size_t column;  // of the recording's displacements
  int segment;
  Vec3 rest;
};

struct Tracked {
  std::vector<Tip> tips;
  hdf5::Shape row_shape;
  std::vector<std::pair<std::string, std::string>> models;  // each one's name and path
};

Tracked tracked_of(const Recording& recording, const StandGroup& stand, bool top_only) {
  const hdf5::File& file = recording.file();
  const std::vector<Vec3> ends = file.read_all<Vec3>(stand.path() + "/rest/end");
  const std::vector<int> segments = file.read_all<int>(stand.path() + "/tracked");
  std::vector<Tip> own;
  for (const int segment : segments) {
    if (segment < 0 || segment >= std::ssize(ends))
      file.refuse(stand.path() + "/tracked", "names no segment");
    own.push_back({csv_text(stand.name), own.size(), segment, ends[segment]});
  }
  if (top_only && !own.empty()) own = {std::ranges::max(own, {}, [](const Tip& tip) { return tip.rest.z; })};

  Tracked tracked{
      {}, stand.shape({segments.size()}), {{std::string(reference_model), stand.model(reference_model)}}};
  for (const std::string& model : recording.models(stand))
    tracked.models.emplace_back(model, stand.model(model));
  if (!stand.is_scattered) return {own, tracked.row_shape, tracked.models};
  const std::vector<Placement> copies = read_copies(file, stand);
  for (std::size_t n = 0; n < copies.size(); ++n) {
    for (const Tip& tip : own) {
      tracked.tips.push_back({csv_text(fmt::format("{}/{}", stand.name, n)), n * segments.size() + tip.column,
                              tip.segment, copies[n].base + copies[n].placed(tip.rest)});
    }
  }
  return tracked;
}

}  // namespace

std::size_t write_trajectories(const std::filesystem::path& file, const Recording& recording,
                               std::size_t stride, bool top_only,
                               const std::function<void(double)>& progress) {
  std::ofstream out(file, std::ios::binary);
  out << "tree,model,segment,time,x,y,z,dx,dy,dz\n";
  const std::vector<double> times = recording.file().read<double>("time", 0, recording.frames());
  std::vector<Tracked> trees;
  for (const StandGroup& stand : recording.stands()) trees.push_back(tracked_of(recording, stand, top_only));
  std::size_t rows = 0;
  fmt::memory_buffer lines;
  for (std::size_t index = 0; index < trees.size(); ++index) {
    const auto& [tips, row_shape, models] = trees[index];
    for (std::size_t n = 0; n < models.size() && out; ++n) {
      const std::string model = csv_text(models[n].first);
      FrameReader<Vec3f> frames(recording.file(), models[n].second + "/displacement", row_shape,
                                times.size());
      for (std::size_t frame = 0; frame < times.size(); frame += stride) {
        lines.clear();
        for (const auto& [tree, column, segment, rest] : tips) {
          const Vec3f moved = frames.at(frame)[column];
          const Vec3 place = rest + moved.as<double>();
          fmt::format_to(fmt::appender(lines), "{},{},{},{:.10g},{:.6f},{:.6f},{:.6f},{},{},{}\n", tree,
                         model, segment, times[frame], place.x, place.y, place.z, moved.x, moved.y, moved.z);
        }
        out.write(lines.data(), std::ssize(lines));
        rows += tips.size();
      }
      progress(
          (static_cast<double>(index) + static_cast<double>(n + 1) / static_cast<double>(models.size())) /
          static_cast<double>(trees.size()));
    }
  }
  out.close();
  if (!out) fail_to_write(file);
  return rows;
}

}  // namespace bough
