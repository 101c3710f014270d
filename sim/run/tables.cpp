#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <ranges>

#include "core/cpu.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/models/motion_model.h"
#include "sim/record/output.h"
#include "sim/record/series.h"
#include "sim/record/tree_description.h"
#include "sim/run/export.h"

namespace bough {
namespace {

// In the fewest digits that read back exactly.
template <class T>
void add_cells(std::string& text, std::initializer_list<T> values) {
  std::array<char, 32> digits{};
  for (const T value : values) {
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value + T{0}).ptr);
    text += ',';
  }
}

std::string rows_of(std::span<const ScatterPoint> points, std::span<const std::string> names, bool with_up,
                    bool with_width, bool with_crown) {
  std::string text;
  for (const auto& [position, normal, up, yaw_deg, scale, tree, width_scale, crown_scale, line, cell] :
       points) {
    add_cells(text, {position.x, position.y, position.z});
    add_cells(text, {normal.x, normal.y, normal.z, yaw_deg, scale});
    text.append(names[tree]) += ',';
    if (with_up) add_cells(text, {up.x, up.y, up.z});
    if (with_width) add_cells(text, {width_scale});
    if (with_crown) add_cells(text, {crown_scale});
    text.back() = '\n';
  }
  return text;
}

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

std::string tree_table(std::span<const TreeSection> sections, Stands stands,
                       std::span<const TreeOrigin> origins) {
  const bool has_leaves = std::ranges::any_of(
      origins, [](const TreeOrigin& origin) { return own_leaf_area(origin.cylinders) > 0; });
  const bool has_twigs = std::ranges::any_of(origins, [](const TreeOrigin& origin) {
    return std::ranges::max(origin.cylinders, {}, &Cylinder::twig_area).twig_area > 0;
  });
  // The column marks a tree as repaired, so one that was left as it came must not gain it.
  const bool is_repaired =
      std::ranges::none_of(std::views::iota(std::size_t{0}, stands.size()), [&](std::size_t n) {
        const TreeSection& tree = sections[n];
        return tree.repair == RepairLevel::minimal && !tree.file.empty() && !origins[n].is_as_meant;
      });
  const bool has_several = stands.size() > 1;
  std::string text =
      fmt::format("id,parent,x0,y0,z0,x1,y1,z1,radius{}{}{}{}\n", is_repaired ? ",stiffness_factor" : "",
                  has_leaves ? ",leaf_area" : "", has_several ? ",tree" : "", has_twigs ? ",twig_area" : "");
  const auto out = std::back_inserter(text);
  int id = 0;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    const int root = id;
    for (const Cylinder& cylinder : origins[n].cylinders) {
      const Vec3 start = stands[n].base() + cylinder.start;
      const Vec3 end = stands[n].base() + cylinder.end;
      fmt::format_to(out, "{},{},{},{},{},{},{},{},{}", id++,
                     cylinder.parent < 0 ? -1 : root + cylinder.parent, start.x, start.y, start.z, end.x,
                     end.y, end.z, cylinder.radius);
      if (is_repaired) fmt::format_to(out, ",{}", cylinder.stiffness_factor);
      if (has_leaves) fmt::format_to(out, ",{}", cylinder.leaf_area);
      if (has_several) fmt::format_to(out, ",{}", n);
      if (has_twigs) fmt::format_to(out, ",{}", cylinder.twig_area);
      text += '\n';
    }
  }
  return text;
}

void write_point_table(const std::filesystem::path& file, const Experiment& experiment,
                       std::span<const Scattered> scattered) {
  constexpr std::size_t block_rows = 1 << 13;
  const auto any_differs = [&](auto member) {
    return std::ranges::any_of(scattered, [&](const Scattered& set) {
      return std::ranges::count(set.points, ScatterPoint{}.*member, member) < std::ssize(set.points);
    });
  };
  const bool any_leans = any_differs(&ScatterPoint::up);
  const bool any_is_widened = any_differs(&ScatterPoint::width_scale);
  const bool any_is_crowded = any_differs(&ScatterPoint::crown_scale);
  std::ofstream stream(file, std::ios::binary);
  stream << "x,y,z,nx,ny,nz,yaw_deg,scale,tree" << (any_leans ? ",up_x,up_y,up_z" : "")
         << (any_is_widened ? ",width_scale" : "") << (any_is_crowded ? ",crown_scale\n" : "\n");
  for (std::size_t n = 0; n < scattered.size(); ++n) {
    std::vector<std::string> names;
    for (const std::string& name : experiment.scatters[n].trees) names.push_back(csv_text(name));
    if (names.empty()) names = {"grass"};
    for (std::span<const ScatterPoint> rest = scattered[n].points; !rest.empty();) {
      std::vector<std::span<const ScatterPoint>> blocks;
      for (; !rest.empty() && blocks.size() < 16; rest = rest.subspan(blocks.back().size()))
        blocks.push_back(rest.first(min(block_rows, rest.size())));
      std::vector<std::string> texts(blocks.size());
      in_parallel(blocks.size(), [&](std::size_t block) {
        texts[block] = rows_of(blocks[block], names, any_leans, any_is_widened, any_is_crowded);
      });
      for (const std::string& text : texts) stream << text;
    }
  }
  stream.close();
  if (!stream) fail_to_write(file);
}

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
