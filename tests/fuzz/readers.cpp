#include "tests/fuzz/readers.h"

#include <algorithm>
#include <map>

#include "bake/check/checks.h"
#include "bake/files/bake_folder.h"
#include "bake/shipped/bough_modal.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/config/stock.h"
#include "sim/config/sweep.h"
#include "sim/import/maps/heightmap.h"
#include "sim/import/trees/tree_file.h"
#include "sim/import/wind/sensor_record.h"
#include "sim/models/runtime.h"
#include "sim/record/checkpoint.h"
#include "sim/tree/species.h"

namespace bough::test {
namespace {

void promise(bool is_kept, const char* what) {
  if (!is_kept) throw std::logic_error(std::string("it is not so that ") + what);
}

bool is_finite(const Vec3& v) { return std::isfinite(norm(v)); }

void check_mesh(const TreeMesh& mesh) {
  promise(std::ranges::all_of(mesh.surface.positions, is_finite), "vertices are finite");
  promise(std::ssize(mesh.bindings) == mesh.surface.vertices(), "each vertex is bound");
  for (const Binding& binding : mesh.bindings)
    promise(std::ranges::all_of(binding.weights, [](float w) { return w >= 0; }), "weights are shares");
  for (int n = 0; const MeshElement& element : mesh.elements) {
    promise(element.parent < n++, "an element follows its parent");
    promise(is_finite(element.pivot + element.extent * element.direction), "elements are finite");
  }
}

void try_tree(const ScratchFolder& folder, std::string_view bytes) {
  const TreeFile file(folder.write("input", bytes));
  for (const int index : {0, file.size() - 1}) {
    const ImportedTree tree = file.tree(index);
    promise(std::isfinite(tree.facts.height + tree.facts.wood_volume), "the file's facts are finite");
    for (int n = 0; const Cylinder& cylinder : tree.skeleton) {
      promise(cylinder.parent < n && (cylinder.parent >= 0) == (n > 0), "wood follows its parent");
      promise(cylinder.radius > 0 && cylinder.length() > 0, "wood has a size");
      promise(std::isfinite(cylinder.volume() + cylinder.leaf_area), "wood and leaves are finite");
      ++n;
    }
    if (tree.mesh) check_mesh(*tree.mesh);
    if (file.size() == 1) break;
  }
}

void try_wind(const ScratchFolder& folder, std::string_view bytes) {
  const std::filesystem::path file = folder.write("input", bytes);
  looks_like_measured_wind(file);
  const MeasuredWind record = read_measured_wind(file);
  promise(record.times.size() >= 2 && record.times.size() == record.velocities.size(), "there are samples");
  promise(std::ranges::adjacent_find(record.times, std::greater_equal()) == record.times.end(), "times rise");
  promise(std::isfinite(record.duration()) && record.interval > 0, "times are finite");
  promise(std::ranges::all_of(record.velocities, is_finite), "speeds are finite");
  warnings_about(record, facts_of(record));
}

void try_sensors(const ScratchFolder& folder, std::string_view bytes) {
  const SensorRecord record = read_sensor_record(folder.write("input", bytes), {}, {});
  const std::vector<double>& times = record.table.times;
  promise(std::ranges::adjacent_find(times, std::greater_equal()) == times.end(), "times rise");
  for (const Sensor& sensor : record.sensors)
    promise(sensor.values.size() == times.size(), "each time has a reading");
}

void try_heightmap(const ScratchFolder& folder, std::string_view bytes) {
  std::vector<std::string> warnings;
  const Raster heights = read_heightmap({.heightmap = folder.write("input", bytes)}, warnings).heights;
  promise(std::ranges::all_of(heights.values, [](float z) { return std::isfinite(z); }), "gaps are filled");
  promise(is_finite(heights.bounds().size()), "the land is finite");
}

void try_stem_map(const ScratchFolder& folder, std::string_view bytes) {
  std::vector<std::string> warnings;
  ScatterSection scatter{.stem_map = folder.write("input", bytes)};
  choose_species(scatter);
  for (const Stem& stem : read_stem_map(scatter, warnings).stems) {
    promise(is_finite({stem.x, stem.y, stem.z.value_or(0)}), "places are finite");
    promise(stem.height.value_or(1) > 0 && stem.diameter.value_or(1) > 0, "sizes are positive");
  }
}

void try_experiment(const ScratchFolder& folder, std::string_view bytes) {
  const std::filesystem::path file = folder.write("input.toml", bytes);
  const Experiment experiment = read_experiment(file);
  const std::string written = experiment_as_toml(experiment);
  try {
    promise(experiment_as_toml(parse_experiment(written, file)) == written, "it reads back as it was");
  } catch (const InputError& error) {
    throw std::logic_error(std::string("what was written is refused: ") + error.what());
  }
  if (!experiment.has_sweep) return;
  const Sweep sweep(file, {});
  const std::string name = sweep.at(sweep.size() - 1).name;
  promise(name.find_first_of("/ '\"$\\\n") == std::string::npos, "a case's name is safe");
}

void try_species(const ScratchFolder& folder, std::string_view bytes) {
  const std::string file = folder.write("input.toml", bytes).string();
  tree_of_species(file);
  for (const Cylinder& cylinder : grow_tree(file, 1)) {
    promise(is_finite(cylinder.end) && cylinder.end.z > 0, "it grows above the ground");
    promise(cylinder.length() > 0 && cylinder.radius > 0, "lengths and radii are positive");
  }
}

void try_bake_json(const ScratchFolder& folder, std::string_view bytes) {
  const std::filesystem::path file = folder.write(manifest_name, bytes);
  if (bytes.find("Joints") != std::string_view::npos) {
    read_dynamic_wind_joints(file);
  } else {
    read_manifest(file.parent_path());
  }
}

// Floats, as after OpenEXR: the texels of the pivots, and then those of the axes.
void try_pivots(const ScratchFolder& /*folder*/, std::string_view bytes) {
  static const Asset bake = read_bake(source_path("tests/fixtures/bake_format_1_pivot-painter"));
  const std::vector<float> floats = floats_in(bytes);
  const auto texture = [&](std::size_t nth) {
    NamedTexture named{{bake.textures.back().texture, nth == 0}};
    const std::size_t count = 4 * named.texture.texels.size();
    for (std::size_t n = 0; n < count && nth * count + n < floats.size(); ++n)
      named.texture.texels[n / 4][n % 4] = floats[nth * count + n];
    return named;
  };
  Verdict verdict;
  check_pivot_painter(bake.surface, texture(0), texture(1), verdict);
}

void try_filters(const ScratchFolder& /*folder*/, std::string_view bytes) {
  static const Asset bake = read_bake(source_path("tests/fixtures/bake_format_1_modal"));
  Verdict verdict;
  check_modal(MeshModel{.surface = bake.surface}, {{bake.textures.front().texture, true}}, bytes, verdict);

  const std::vector<float> floats = floats_in(bytes);
  const bough_modal::Model model(floats.data(), floats.size());
  const std::vector<bough_modal::Vector> winds(model.probes.size(), {7, 1, 0});
  bough_modal::Sway sway(model);
  for (int frame = 0; frame < 2; ++frame) sway.advance(0.02F, {6, 2, 0}, winds.data());
}

// With its checksum mended, so that the damage gets as far as the step.
void try_runtime(const ScratchFolder& /*folder*/, std::string_view bytes) {
  std::vector<std::uint32_t> words = *words_in(bytes);
  const std::size_t size = std::span(words).size_bytes();
  constexpr std::size_t checksum = offsetof(bough_runtime::Header, checksum) / sizeof(std::uint32_t);
  if (words.size() > checksum) words[checksum] = bough_runtime::checksum_of(words.data(), size);
  if (BoughModel model; bough_load(&model, words.data(), size) != BOUGH_OK) return;
  RuntimeStand stand(std::make_shared<const std::vector<std::uint32_t>>(std::move(words)), 2);
  const BoughWind wind{{9, 0, 0}, 0.2F};
  const std::array pushes{
      BoughPush{.kind = BOUGH_FORCE, .bone = stand.model().bones - 1, .vector = {1, 0, 0}},
      BoughPush{.kind = BOUGH_SPHERE, .radius = 1, .strength = 10}};
  for (int detail = 0; detail < stand.model().details; ++detail) {
    for (const int tree : {0, 1}) bough_set_detail(stand.get(), tree, detail);
    bough_step(stand.get(), 0.02F, &wind, pushes.data(), pushes.size());
  }
  promise(std::ssize(stand.pose()) == std::ptrdiff_t{2} * stand.model().bones, "each bone is posed");
}

void try_checkpoint(const ScratchFolder& folder, std::string_view bytes) {
  folder.write("input.checkpoint", bytes);
  const Checkpoint checkpoint(folder.path("input"), "a run");
  std::vector<double> values;
  try {
    checkpoint.load([&](State& state) { state.list(values); });
  } catch (const InputError&) {
    return;  // its caller adds the file's name
  }
  promise(values == std::vector{1.0, 2.0}, "only the whole checkpoint loads");
}

}  // namespace

void read_or_refuse(std::string_view reader, const ScratchFolder& folder, std::string_view bytes) try {
  static const std::map<std::string_view, void (*)(const ScratchFolder&, std::string_view)> readers{
      {"tree", try_tree},           {"wind", try_wind},           {"sensors", try_sensors},
      {"heightmap", try_heightmap}, {"stem_map", try_stem_map},   {"experiment", try_experiment},
      {"species", try_species},     {"bake_json", try_bake_json}, {"pivots", try_pivots},
      {"filters", try_filters},     {"runtime", try_runtime},     {"checkpoint", try_checkpoint}};
  readers.at(reader)(folder, bytes);
} catch (const InputError& error) {
  if (std::string_view(error.what()).find(folder.path("").string()) == std::string_view::npos)
    throw std::logic_error(std::string("the refusal names no file: ") + error.what());
}

}  // namespace bough::test
