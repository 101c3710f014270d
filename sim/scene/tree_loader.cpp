#include "sim/scene/tree_loader.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"
#include "sim/tree/allometry.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

LoadedTree grown(const TreeSection& section) {
  Skeleton skeleton = grow_tree(section.species, section.seed, section.height);
  const FileFacts facts{static_cast<int>(skeleton.size()), bounds_of(skeleton).size().z,
                        wood_volume(skeleton)};
  return {section, {.format = "grown " + section.species, .facts = facts, .cylinders = std::move(skeleton)}};
}

LoadedTree from_file(const TreeSection& section, const TreeFile& file, int index) {
  ImportedTree tree = file.tree(index);
  LoadedTree loaded{section,
                    {std::string(file.format()), index, file.size(), tree.facts, std::move(tree.repairs),
                     std::move(tree.skeleton), std::move(tree.mesh), tree.is_as_meant},
                    1,
                    std::move(tree.warnings)};
  if (file.size() > 1) loaded.section.index = index;
  return loaded;
}

}  // namespace

Vec3 middle_of(std::span<const LoadedTree> plot) {
  Bounds bases;
  for (const LoadedTree& loaded : plot) bases.include(loaded.origin.cylinders.front().start);
  return bases.centre();
}

void arrange(std::span<LoadedTree> plot) {
  const Vec3 middle = middle_of(plot);
  for (auto& [section, origin, scale, warnings] : plot) {
    const Vec3 offset = origin.cylinders.front().start - middle;
    section.position += scale * Yaw<double>::by(radians(section.yaw_deg))({offset.x, offset.y, 0});
  }
}

TreeLoader::TreeLoader(std::filesystem::path experiment, const std::vector<TreeSection>& sections)
    : experiment_(std::move(experiment)), has_one_section_(sections.size() == 1) {
  for (const TreeSection& section : sections) names_.insert(section.name);
}

void TreeLoader::refuse(const TreeSection& section, std::string_view cause) const {
  throw InputError(fmt::format("{}: tree {} {}", experiment_.string(), in_quotes(section.name), cause));
}

const TreeFile& TreeLoader::open(const TreeSection& section) {
  if (file_ && opened_as_ == std::pair(section.file, section.reading)) return *file_;
  opened_as_ = {section.file, section.reading};
  files_.insert(section.file);
  const TreeFile& file = file_.emplace(section.file, section.reading);
  files_.insert(file.companions().begin(), file.companions().end());
  return file;
}

// One bad fit should not stop a plot. If most trees are bad, the fault is the file's.
std::vector<LoadedTree> TreeLoader::sound_trees(const TreeSection& section, const TreeFile& file,
                                                const std::vector<int>& indices) {
  std::vector<LoadedTree> stand;
  std::vector<std::pair<int, std::string>> faults;
  for (const int index : indices) {
    try {
      stand.push_back(from_file(section, file, index));
    } catch (const InputError& error) {
      faults.emplace_back(index, error.what());
    }
  }
  if (faults.size() > stand.size()) {
    const std::string& first = faults.front().second;
    throw InputError(indices.size() == 1 ? first
                                         : fmt::format("{}. In all, {} of its {} trees have such faults",
                                                       first, faults.size(), indices.size()));
  }
  for (const auto& [index, fault] : faults) {
    warnings_.push_back(fmt::format("tree {} is left out, and the rest are planted: {}",
                                    in_quotes(name_in_stand(section, index)), fault));
  }
  return stand;
}

std::string TreeLoader::name_in_stand(const TreeSection& section, int index) const {
  const bool is_default = has_one_section_ && section.name == "tree0";
  return fmt::format("{}{}", is_default ? "tree" : section.name + "_", index);
}

void TreeLoader::name_stand(std::vector<LoadedTree>& stand) {
  names_.erase(stand.front().section.name);
  for (auto& [section, origin, scale, warnings] : stand) {
    std::string name = name_in_stand(section, origin.index);
    if (!names_.insert(name).second)
      refuse(section,
             fmt::format("has several trees, and the name {} is taken. Rename one", in_quotes(name)));
    section.name = std::move(name);
  }
}

// A dbh with no height scales the tree, and so sets that.
std::vector<LoadedTree> TreeLoader::load(const TreeSection& section) {
  std::vector<LoadedTree> trees = load_at_height(section);
  if (!section.dbh) return trees;
  if (trees.size() > 1 || section.plot)
    refuse(section, "is one of several, so tree.dbh cannot be theirs. Leave it out, or pick one tree");
  if (section.height) return trees;
  const StemProfile stem(trees.front().origin.cylinders);
  const double scale = *section.dbh / stem.dbh();
  TreeSection sized = section;
  sized.height = trees.front().origin.facts.height * scale * *section.dbh / stem.dbh(scale);
  if (sized.height > 200 || sized.height < 0.01)
    refuse(
        section,
        fmt::format("would be {:.3g} m tall, for a dbh of {:g} m. Give tree.dbh in m, or a tree.height too",
                    *sized.height, *section.dbh));
  return load_at_height(sized);
}

std::vector<LoadedTree> TreeLoader::load_at_height(const TreeSection& section) {
  if (is_species_file(section.species)) files_.insert(section.species);
  if (section.file.empty()) return {grown(section)};
  const TreeFile& file = open(section);
  if (section.index >= file.size()) {
    refuse(section, fmt::format("has tree.index = {}, but the trees and fits in {} are 0 to {}",
                                section.index.value(), section.file.string(), file.size() - 1));
  }
  const std::vector<int> indices =
      section.index ? std::vector{static_cast<int>(*section.index)} : file.distinct_trees();
  std::vector<LoadedTree> stand = sound_trees(section, file, indices);
  double tallest = 0;
  for (const LoadedTree& loaded : stand) tallest = std::max(tallest, loaded.origin.facts.height);
  if (!section.index && std::ssize(indices) < file.size()) {
    stand.front().warnings.push_back(
        fmt::format("the file holds {} fits, and the first of each tree is used; pick another with "
                    "tree.index, from 0 to {}",
                    file.size(), file.size() - 1));
  }
  if (section.height) {
    if (tallest == 0) refuse(section, "is flat, so tree.height cannot scale it");
    for (LoadedTree& loaded : stand) {
      loaded.scale = *section.height / tallest;
      if (loaded.origin.facts.height < tallest)
        loaded.section.height = loaded.scale * loaded.origin.facts.height;
    }
  }
  if (indices.size() > 1) {
    if (!section.plot) arrange(stand);
    name_stand(stand);
  }
  return stand;
}

}  // namespace bough
