#include "sim/fit/fit.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/error.h"
#include "core/random.h"
#include "sim/config/experiment_file.h"
#include "sim/models/motion_model.h"
#include "sim/record/layout.h"
#include "sim/version.h"

namespace bough {
namespace {

constexpr const char* version_attribute = "fit_format_version";

hdf5::File open_fit(const std::filesystem::path& path) {
  const std::string mend = "Make one with `bough fit INPUT -o FIT`";
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    throw InputError(fmt::format("{}: there is no such fit. {}", path.string(), mend));
  if (!is_fit_file(path)) throw InputError(fmt::format("{}: this is not a fit. {}", path.string(), mend));
  hdf5::File file = hdf5::File::open(path);
  if (const double format = file.number(".", version_attribute); format > fit_file_format) {
    throw InputError(
        fmt::format("{}: its format is {:g}, but this Bough reads only up to {}. Use Bough {} or later",
                    path.string(), format, fit_file_format, file.text(".", "bough_version")));
  }
  return file;
}

TreeFit read_tree_fit(const hdf5::File& file, const std::string& prefix, const std::string& name) {
  const std::string path = prefix + StandGroup{name}.path();
  TreeFit tree{name, file.number(path, "yaw_deg"), read_parameters(file, path + "/traits")};
  const Parameters needed = traits_of({.skeleton = {Cylinder{}}}, 0);
  for (const Parameter& trait : needed.all()) {
    if (!tree.traits.has(trait.name) || tree.traits[trait.name].size() != trait.values.size())
      file.refuse(path + "/traits", "lacks " + trait.name);
  }
  for (const ModelKind* kind : models_named(file.children(path + "/models"))) {
    const std::string group = prefix + StandGroup{name}.model(kind->name);
    if (!file.has(group)) continue;
    tree.models.push_back(
        {std::string(kind->name),
         {read_parameters(file, group + "/parameters"), read_parameters(file, group + "/scores")}});
  }
  return tree;
}

}  // namespace

Parameters traits_of(const Tree& tree, double yaw_deg) {
  const Skeleton& skeleton = tree.skeleton;
  double spread = 0;
  for (const Cylinder& cylinder : skeleton) spread += std::hypot(cylinder.end.x, cylinder.end.y);
  // Shapes are stored segment by segment, so this must change if they are reordered, or mirrored.
  Vec3 layout;
  Random random(1);
  for (const Cylinder& cylinder : skeleton) layout += random.uniform(-1, 1) * cylinder.end;
  layout = Yaw<double>::by(radians(-yaw_deg))(layout) / std::sqrt(static_cast<double>(skeleton.size()));
  const bool leafy = tree.foliage.area > 0;
  Parameters traits;
  const auto add = [&](const char* name, const char* unit, double value) {
    traits.set({name, unit, {value}});
  };
  add("segments", "1", static_cast<double>(skeleton.size()));
  add("height", "m", bounds_of(skeleton).size().z);
  add("wood_volume", "m^3", wood_volume(skeleton));
  add("mean_reach", "m", spread / static_cast<double>(skeleton.size()));
  add("leaf_area", "m^2", tree.foliage.area);
  add("mass", "kg", tree.mass());
  add("first_frequency", "Hz", tree.frequency);
  add("damping_ratio", "1", tree.wood.damping_ratio);
  add("drag_coefficient", "1", tree.wood.drag_coefficient);
  add("leaf_drag_coefficient", "1", leafy ? tree.foliage.drag_coefficient : 0);
  add("leaf_vogel_exponent", "1", leafy ? tree.foliage.vogel_exponent : 0);
  add("leaf_streamlining_speed", "m/s", leafy ? tree.foliage.streamlining_speed : 0);
  traits.set({"layout", "m", {layout.x, layout.y, layout.z}});
  return traits;
}

std::optional<std::string> difference_between(const Parameters& traits, const Parameters& fitted,
                                              bool of_shape_alone) {
  for (const Parameter& trait : traits.all()) {
    const bool is_shape = trait.name == "segments" || trait.name == "height" || trait.name == "mean_reach";
    if (trait.name == "layout" || (of_shape_alone && !is_shape)) continue;
    // Repairs and rounding may differ a little from one machine or heading to another.
    const double tolerance = trait.name == "segments" ? 0 : trait.name == "first_frequency" ? 1e-2 : 1e-3;
    const double own = trait.values.front();
    const double other = fitted.number(trait.name);
    if (std::abs(own - other) <= tolerance * std::abs(other) + 1e-9) continue;
    const std::string unit = trait.unit == "1" ? "" : " " + trait.unit;
    return fmt::format("{} = {:.6g}{}, where the fit's has {:.6g}{}", trait.name, own, unit, other, unit);
  }
  const auto layout = [](const Parameters& of) {
    const std::span<const double> values = of.list("layout", 3);
    return Vec3{values[0], values[1], values[2]};
  };
  if (norm(layout(traits) - layout(fitted)) <= 1e-4 * (norm(layout(traits)) + traits.number("height")))
    return std::nullopt;
  return "its segments in other places, or in another order";
}

const FittedModel* TreeFit::find(std::string_view model) const {
  const auto found = std::ranges::find(models, model, &FittedModel::name);
  return found == models.end() ? nullptr : &*found;
}

const TreeFit* Fit::find(std::string_view name, const Parameters& traits) const {
  const TreeFit* found = nullptr;
  for (const TreeFit& tree : trees) {
    if ((found == nullptr || tree.name == name) &&
        !difference_between(traits, tree.traits, !other_version.empty()))
      found = &tree;
  }
  return found;
}

void write_fit_into(hdf5::File& file, const std::string& prefix, const Fit& fit) {
  file.write(prefix + "speeds", fit.grid.speeds, "m/s");
  file.write(prefix + "headings_deg", fit.grid.headings_deg, "degrees");
  for (const TreeFit& tree : fit.trees) {
    const StandGroup group{tree.name};
    file.set_number(prefix + group.path(), "yaw_deg", tree.yaw_deg);
    write_parameters(file, prefix + group.path() + "/traits", tree.traits);
    for (const auto& [name, fitted] : tree.models) {
      write_parameters(file, prefix + group.model(name) + "/parameters", fitted.parameters);
      write_parameters(file, prefix + group.model(name) + "/scores", fitted.scores);
    }
  }
}

Fit read_fit_from(const hdf5::File& file, const std::string& prefix, Experiment made_with) {
  Fit fit{{file.read_all<double>(prefix + "speeds"), file.read_all<double>(prefix + "headings_deg")},
          std::move(made_with)};
  if (const std::string maker = file.text(prefix + ".", "bough_version"); maker != version())
    fit.other_version = maker;
  if (!fit.grid.is_sound()) file.refuse(prefix + "speeds", "and /headings_deg must each rise");
  for (const std::string& name : file.children(prefix + "trees"))
    fit.trees.push_back(read_tree_fit(file, prefix, name));
  if (fit.trees.empty()) file.refuse(prefix + "trees", "holds no tree");
  return fit;
}

void write_fit(const Output& output, const Experiment& experiment, std::span<const InputFile> inputs,
               const Fit& fit) {
  write_whole(output, [&](const std::filesystem::path& draft) {
    hdf5::File file = with_origin(hdf5::File::create(draft), experiment, inputs);
    write_fit_into(file, "", fit);
    file.set_integer(".", version_attribute, fit_file_format);
    file.close();
  });
}

bool is_fit_file(const std::filesystem::path& path) {
  return hdf5::File::is_one(path) && hdf5::File::open(path).has_attribute(".", version_attribute);
}

Fit read_fit(const std::filesystem::path& path) {
  const hdf5::File file = open_fit(path);
  return read_fit_from(file, "", parse_experiment(file.text(".", "config"), path));
}

}  // namespace bough
