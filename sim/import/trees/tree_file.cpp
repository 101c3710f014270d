#include "sim/import/trees/tree_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/trees/assembly.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {

extern const TreeFormat tree_qsm_mat_format;
extern const TreeFormat ply_mesh_format;
extern const TreeFormat ply_skeleton_format;
extern const TreeFormat gltf_format;
extern const TreeFormat fbx_format;
extern const TreeFormat speed_tree_format;
extern const TreeFormat obj_format;
extern const TreeFormat mtg_format;
extern const TreeFormat ray_cloud_format;
extern const TreeFormat bough_csv_format;
extern const TreeFormat simple_forest_format;
extern const TreeFormat archi_format;
extern const TreeFormat tree_qsm_table_format;
extern const TreeFormat arbor_format;
extern const TreeFormat tree_graph_format;
extern const TreeFormat node_table_format;

namespace {

// Binary formats belong before text formats, which refuse a file that is not text.
constexpr std::array formats{
    &tree_qsm_mat_format,   &gltf_format,       &fbx_format,           &ply_mesh_format,
    &ply_skeleton_format,   &speed_tree_format, &obj_format,           &mtg_format,
    &ray_cloud_format,      &bough_csv_format,  &simple_forest_format, &archi_format,
    &tree_qsm_table_format, &arbor_format,      &tree_graph_format,    &node_table_format};

struct Likeness {
  const TreeFormat* format = formats.front();
  double resemblance = 0;
};

[[noreturn]] void refuse_as_unknown(TreeSource& source, std::string_view advice) {
  const std::string_view text = trimmed(source.text());
  source.refuse(fmt::format("this is not a known kind of tree file; it begins {}. {}",
                            in_quotes(text.substr(0, text.find('\n'))), advice));
}

void refuse_other_text_kinds(TreeSource& source) {
  if (const std::optional<std::string> kind = other_text_kind(source))
    refuse_as_unknown(source, "It looks most like " + *kind);
}

[[noreturn]] void refuse_unknown(TreeSource& source, const Likeness& nearest) {
  constexpr double least_likeness = 0.4;
  if (trimmed(source.text()).empty()) source.refuse("the file is empty; check that it was saved whole");
  refuse_other_text_kinds(source);
  if (looks_like_point_cloud(source.text())) {
    refuse_as_unknown(source, fmt::format("It looks most like a point cloud, with no radii or parents; {}",
                                          mend_for_point_cloud));
  }
  if (nearest.resemblance > least_likeness) {
    refuse_as_unknown(source,
                      fmt::format("It looks most like {}, but has only {:.0f} % of {}", nearest.format->name,
                                  100 * nearest.resemblance, nearest.format->hallmark));
  }
  refuse_as_unknown(
      source, fmt::format("A table of a tree needs {}, and a wind record a header that names a time and a "
                          "speed. docs/trees.md lists the other formats",
                          bough_csv_format.hallmark));
}

Likeness recognise(TreeSource& source) {
  refuse_other_binary_kinds(source);
  Likeness best;
  for (const TreeFormat* format : formats) {
    const double resemblance = format->resemblance(source);
    if (resemblance > best.resemblance) best = {format, resemblance};
    if (resemblance >= 1) break;
  }
  if (best.resemblance <= 0.5) refuse_unknown(source, best);
  return best;
}

std::vector<ListedTree> read_as(TreeSource& source, const Likeness& likeness) {
  const TreeFormat& format = *likeness.format;
  if (format.read == nullptr) return trees_of_mesh(source, converted_mesh(source, format));
  try {
    return format.read(source);
  } catch (const InputError& error) {
    if (likeness.resemblance >= 1) throw;
    // Any wide table of numbers is a little like one of cylinders.
    refuse_other_text_kinds(source);
    throw InputError(fmt::format("{}. Of the known formats, it is most like {}", error.what(), format.name));
  }
}

// Programs end their last line; in a short file, a person may not have.
bool ends_within_a_line(std::string_view text) {
  constexpr std::size_t longest_typed = 4096;  // bytes
  return text.size() > longest_typed && text.find_last_not_of(" \t") != text.rfind('\n');
}

FileFacts facts_of(const ListedTree& listed, std::string_view format) {
  const std::vector<ListedCylinder>& entries = listed.cylinders;
  FileFacts facts{.cylinders = static_cast<int>(entries.size())};
  Bounds bounds;
  for (const ListedCylinder& entry : entries) {
    bounds.include(entry.shape.start);
    bounds.include(entry.shape.end);
    facts.wood_volume += pi * square(entry.shape.radius) * entry.stated_length.value_or(entry.shape.length());
  }
  // SpeedTree's bones are cylinders that the file states, as a scan's are. Other meshes have only a surface.
  const bool is_a_surface =
      listed.mesh && (format != speed_tree_format.name || listed.mesh->origin.bones.empty());
  facts.height = (is_a_surface ? bounds_of(listed.mesh->surface.positions) : bounds).size().z;
  return facts;
}

}  // namespace

MeshModel read_mesh(const std::filesystem::path& file, const ImportOptions& options) {
  TreeSource source(file, options);
  source.keeps_corners_apart = true;
  const TreeFormat& format = *recognise(source).format;
  if (format.read_mesh == nullptr)
    source.refuse(fmt::format("this needs a mesh (glTF, FBX, OBJ, PLY or SpeedTree XML), and the file is {}",
                              format.name));
  MeshModel model = converted_mesh(source, format);
  if (model.surface.triangles.empty()) source.refuse("it holds no faces; export the plant as a mesh");
  stand_upright(model);
  model.surface.fill_normals();
  return model;
}

TreeFile::TreeFile(const std::filesystem::path& file, const ImportOptions& options) : file_(file) {
  TreeSource source(file, options);
  const Likeness likeness = recognise(source);
  const TreeFormat& format = *likeness.format;
  format_ = format.name;
  trees_ = read_as(source, likeness);
  if (std::ranges::count(trees_, "", &ListedTree::fault) == 0) throw InputError(trees_.front().fault);
  companions_ = source.companions();
  if (format.has_no_end_mark && ends_within_a_line(source.text()))
    trees_.back().warnings.emplace_back(
        "the file does not end with a line break, so it may have been cut short; check its last line");
  if (size() > most_trees_in_a_file) {
    source.refuse(
        fmt::format("it holds {} trees, but the limit is {}; split it", size(), most_trees_in_a_file));
  }
}

std::vector<int> TreeFile::distinct_trees() const {
  std::vector<int> indices;
  for (int index = 0; index < size(); ++index) {
    if (!trees_[index].is_alternative) indices.push_back(index);
  }
  return indices;
}

ImportedTree TreeFile::tree(int index) const {
  const ListedTree& listed = trees_.at(index);
  if (!listed.fault.empty()) throw InputError(listed.fault);
  ImportedTree tree{.facts = facts_of(listed, format_),
                    .repairs = listed.repairs,
                    .warnings = listed.warnings,
                    .mesh = listed.mesh,
                    .is_as_meant = listed.is_as_meant};
  tree.skeleton = assemble(file_, listed, tree.repairs);
  for (std::string& doubt : doubts_about(listed, tree.skeleton)) tree.warnings.push_back(std::move(doubt));
  return tree;
}

}  // namespace bough
