#include "sim/import/trees/obj_names.h"

#include <algorithm>
#include <map>
#include <set>

#include "sim/import/trees/obj_text.h"

namespace bough {
namespace {

using Names = std::vector<std::string>;

Names split_at_spaces(std::string_view text) {
  Names words;
  while (!text.empty()) words.emplace_back(take_word(text));
  return words;
}

class Namer {
 public:
  Namer(std::span<const ObjLabel> labels, bool lists_groups) : lists_groups_(lists_groups) {
    for (const auto& [object, group, material] : labels) {
      whole_names_.insert({lower_case(object), lower_case(group), lower_case(material)});
      if (!groups_of_object_[object].insert(group).second) continue;
      for (const std::string& word : split_at_spaces(group)) ++members_[word];
    }
  }

  // From the outermost object to the one that has the faces.
  Names path_of(const ObjLabel& label) const {
    Names path;
    if (!adds_nothing(label)) path = lists_groups_ ? split_at_spaces(label.group) : Names{label.group};
    if (path.size() > 1) {
      // A list may come in any order, but a group has more members than those within it.
      std::ranges::reverse(path);
      std::ranges::stable_sort(path, std::greater(),
                               [&](const std::string& word) { return members_.at(word); });
    }
    if (path.empty() || (!label.object.empty() && path.front() != label.object))
      path.insert(path.begin(), label.object);
    return path;
  }

  // The rest of the names that pick these faces. The format takes each word after "g" for a group, but many
  // programs write one name with spaces, so both count, unless the word is the name of something else.
  Names aliases_of(const ObjLabel& label, const Names& path) const {
    Names aliases{label.group};
    if (label.group != label.object) aliases = split_at_spaces(label.group);
    std::erase_if(aliases, [&](const std::string& word) { return whole_names_.contains(lower_case(word)); });
    aliases.push_back(label.group);
    std::erase_if(
        aliases, [&](const std::string& name) { return name.empty() || std::ranges::count(path, name) > 0; });
    return aliases;
  }

 private:
  // 3ds Max repeats the object's name. Blender adds its mesh's or its material's.
  bool adds_nothing(const ObjLabel& label) const {
    const auto& [object, group, material] = label;
    if (group.empty() || group == object) return true;
    if (object.empty()) return false;
    return group == material ||
           (group.starts_with(object + "_") &&
            (group.ends_with("_" + material) || groups_of_object_.at(object).size() == 1));
  }

  bool lists_groups_;
  std::set<std::string> whole_names_;  // in lower case, as rules match them
  std::map<std::string, std::set<std::string>> groups_of_object_;
  std::map<std::string, int> members_;  // of each word after "g"
};

}  // namespace

MeshModel flattened_by_labels(const TreeSource& source, MeshScene scene, std::span<const ObjLabel> labels,
                              std::span<const std::string> objects, bool lists_groups) {
  scene.nodes.resize(1);
  std::map<std::pair<int, std::string>, int> children;
  const auto child_of = [&](int parent, const std::string& name) {
    const auto [found, is_new] = children.try_emplace({parent, name}, scene.nodes.size());
    if (is_new) scene.nodes.push_back({.object = {name, parent}});
    return found->second;
  };

  // A face may be in several groups, so the model's nodes are not the scene's. Each set of names is a chain
  // of empty nodes, which stand for their members, above the one that has the vertices.
  std::vector<MeshNode> nodes(1);
  std::map<Names, int> chains;
  struct Share {
    int scene_node, node, vertices;
  };
  std::vector<Share> shares;
  shares.reserve(labels.size());
  const Namer namer(labels, lists_groups);
  for (int primitive = 0; primitive < std::ssize(labels); ++primitive) {
    const Names path = namer.path_of(labels[primitive]);
    int scene_node = 0;
    for (const std::string& name : path) scene_node = child_of(scene_node, name);
    scene.nodes[scene_node].uses.push_back({primitive});

    Names names = namer.aliases_of(labels[primitive], path);
    names.insert(names.end(), path.begin(), path.end());
    const auto [chain, is_new] = chains.try_emplace(names, nodes.size() + names.size() - 1);
    for (std::size_t n = 0; is_new && n < names.size(); ++n)
      nodes.push_back({.parent = n == 0 ? -1 : static_cast<int>(nodes.size()) - 1, .name = names[n]});
    shares.push_back({scene_node, chain->second, scene.primitives[primitive].surface.vertices()});
  }
  for (const std::string& object : objects) child_of(0, object);

  MeshModel model = flattened(source, std::move(scene));
  std::ranges::stable_sort(shares, {}, &Share::scene_node);  // as their vertices now are
  auto vertex = model.node_of_vertex.begin();
  for (const auto& [scene_node, node, vertices] : shares) {
    nodes[node].object = model.nodes[scene_node].object;
    vertex = std::fill_n(vertex, vertices, node);
  }
  model.nodes = std::move(nodes);
  return model;
}

}  // namespace bough
