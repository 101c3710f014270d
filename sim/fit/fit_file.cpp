#include "sim/fit/fit_file.h"

#include <fmt/core.h>

#include "core/error.h"
#include "sim/config/read_experiment.h"
#include "sim/models/model_kinds.h"
#include "sim/record/layout.h"
#include "sim/record/origin.h"
#include "sim/record/parameter_record.h"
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
