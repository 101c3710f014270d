#include "bake/files/glb_document.h"

#include <fmt/core.h>

#include <array>

#include "core/error.h"

namespace bough {
namespace {

std::set<std::string> extensions_in(const nlohmann::json& document) {
  std::set<std::string> names;
  std::vector<const nlohmann::json*> pending{&document};
  while (!pending.empty()) {
    const nlohmann::json& holder = *pending.back();
    pending.pop_back();
    for (auto item = holder.begin(); item != holder.end(); ++item) {
      if (!item->is_structured() || (holder.is_object() && item.key() == "extras")) continue;
      pending.push_back(&*item);
      if (!holder.is_object() || item.key() != "extensions") continue;
      for (const auto& extension : item->items()) names.insert(extension.key());
    }
  }
  return names;
}

void append_words(std::string& bytes, std::initializer_list<std::size_t> words) {
  for (const std::size_t word : words) {
    for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
}

}  // namespace

int GlbDocument::add(const char* list, Json item) {
  json[list].push_back(std::move(item));
  return static_cast<int>(json[list].size()) - 1;
}

int GlbDocument::add_view(std::span<const std::byte> bytes, Target target) {
  Json view{{"buffer", 0}, {"byteOffset", buffer_.size()}, {"byteLength", bytes.size()}};
  if (target != Target::none) view["target"] = target;
  buffer_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  buffer_.resize((buffer_.size() + 3) / 4 * 4);
  return add("bufferViews", std::move(view));
}

int GlbDocument::add_accessor(std::span<const std::byte> bytes, std::size_t width, Target target,
                              Component component) {
  constexpr std::array types{"MAT4", "SCALAR", "VEC2", "VEC3", "VEC4"};
  return add("accessors", {{"bufferView", add_view(bytes, target)},
                           {"componentType", component},
                           {"type", types.at(width % 16)},
                           {"count", bytes.size() / width / (component == Component::short_index ? 2 : 4)}});
}

std::string GlbDocument::bytes() && {
  if (const std::set<std::string> used = extensions_in(json); !used.empty()) json["extensionsUsed"] = used;
  if (!required_.empty()) json["extensionsRequired"] = required_;
  add("buffers", {{"byteLength", buffer_.size()}});
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  const std::size_t length = 28 + text.size() + buffer_.size();
  if (length >> 32U > 0)
    throw InputError(
        fmt::format("the GLB would have {} bytes, and the format holds 4 GB. Bake a coarser plant", length));
  std::string all = "glTF";
  all.reserve(length);
  append_words(all, {2, length, text.size()});
  all.append("JSON").append(text);
  append_words(all, {buffer_.size()});
  all.append("BIN", 4).append(buffer_);
  return all;
}

nlohmann::json object_in(const std::string& text) {
  return text.empty() ? nlohmann::json::object() : nlohmann::json::parse(text);
}

}  // namespace bough
