// bake/preview/contents.js reads what this writes.

#include "bake/files/preview_page.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "bake/files/glb_document.h"
#include "bake/files/texture_file.h"
#include "bake/tree_surface.h"
#include "sim/import/mesh/mesh_model.h"

namespace bough {
namespace {

std::string_view preview_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "preview_files.inc"
  };
  return files.at(name);
}

std::string_view three_js() {
  return
#include "three_js.inc"
      ;
}

// By the kinds that need any. It is empty if the build had no compiler for it.
const std::map<std::string_view, std::string_view>& webassembly() {
  static const std::map<std::string_view, std::string_view> modules{
      {
          "modal",
#include "modal_wasm.inc"
      },
      {
          "articulated",
#include "articulated_wasm.inc"
      },
  };
  return modules;
}

std::uint8_t in_eight_bits(float share) {
  return static_cast<std::uint8_t>(std::lround(255 * as_byte(share)));
}

class PageWriter {
 public:
  PageWriter(const Asset& asset, std::span<const Material> materials) : asset_(asset), materials_(materials) {
    // Growing it would copy tens of megabytes.
    page_.reserve(2 * three_js().size() + 128 * asset.surface.positions.size());
    page_ = preview_file("page");
    json_ = {{"name", asset.name}, {"kind", asset.kind}, {"parts", Json::array()}};
    for (const auto& [name, value] : asset.facts) {
      if (name == "wind_velocity") json_[name] = std::get<std::vector<double>>(value);
    }
    add_parts(asset.surface, true);
    if (asset.surface.still) add_parts(*asset.surface.still, false);
    if (const auto glsl = asset.files.find(asset.shader_file()); glsl != asset.files.end()) {
      json_["shader"] = shader(glsl->second, asset.textures, "baked_lookup");
      json_["shader"].update(
          {{"has_leaves", asset.leaf_uv_set.has_value()}, {"has_fronds", asset.has_fronds()}});
    }
    if (has_stock()) json_["stock"] = shader(asset.stock.glsl, asset.stock.textures, "stock_lookup");
    if (asset.armature) add_armature(*asset.armature);
    if (webassembly().contains(asset.kind)) {
      json_["webassembly"] = add_block(webassembly().at(asset.kind));
      json_["model"] =
          add_block(asset.files.at(asset.has_runtime() ? asset.runtime_file() : asset.filters_file()));
    }
  }

  std::string finish() && {
    page_ += R"(<script id="bake" type="application/json">)";
    // With no angle bracket, nothing that a user named can end the element.
    for (const char letter : json_.dump(-1, ' ', true, Json::error_handler_t::replace))
      page_ += letter == '<' ? R"(\u003c)" : std::string(1, letter);
    page_.append("</script>\n<script>\n").append(three_js()).append("</script>\n<script>\n'use strict';\n");
    for (const char* script : {"contents", "plant", "stage", "air", "hand", "motions", "main"})
      page_.append(preview_file(script)).append("\n");
    page_ += "</script>\n</html>\n";
    return std::move(page_);
  }

 private:
  using Json = nlohmann::json;

  bool has_stock() const { return !asset_.stock.lookups.empty(); }

  // In base 64, as an element of its own. Returns its number.
  template <class Values>
  int add_block(const Values& values) {
    constexpr std::size_t most_at_once = 3U << 20U;
    page_ += fmt::format(R"(<script id="block{}" type="text/plain">)", blocks_);
    for (auto bytes = std::as_bytes(std::span(values)); !bytes.empty();) {
      const std::size_t count = min(bytes.size(), most_at_once);
      const std::size_t start = page_.size();
      page_.resize(start + (count + 2) / 3 * 4);
      EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&page_[start]),
                      reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(count));
      bytes = bytes.subspan(count);
    }
    page_ += "</script>\n";
    return blocks_++;
  }

  // `type` is that of a JavaScript array.
  template <class Value, class Convert = std::identity>
  Json attribute(const char* type, int width, const std::vector<Value>& values, Convert convert = {}) {
    std::vector<std::decay_t<std::invoke_result_t<Convert, const Value&>>> converted(kept_.size());
    std::ranges::transform(kept_, converted.begin(), [&](int n) { return std::invoke(convert, values[n]); });
    return {{"block", add_block(converted)}, {"type", type}, {"width", width}};
  }

  // An engine keeps 8 bits.
  Json colours(const std::vector<Rgba>& values) {
    return attribute("Uint8", 4, values, [](const Rgba& colour) {
      return Pixel{in_eight_bits(colour[0]), in_eight_bits(colour[1]), in_eight_bits(colour[2]), 255};
    });
  }

  // What the shaders and the bones read.
  void add_motion(Json& attributes) {
    const Surface& surface = asset_.surface;
    if (!asset_.baked_uv_sets.empty())
      attributes["baked_lookup"] = attribute("Float32", 2, surface.uv_sets[asset_.baked_uv_sets.back()]);
    if (asset_.leaf_uv_set)
      attributes["leaf_lookup"] = attribute("Float32", 2, surface.uv_sets[*asset_.leaf_uv_set]);
    if (has_stock()) attributes["stock_lookup"] = attribute("Float32", 2, asset_.stock.lookups);
    if (asset_.has_baked_colours()) attributes["baked_colour"] = colours(surface.colour_sets.front());
    if (!asset_.armature) return;
    const std::vector<Binding>& bindings = asset_.armature->bindings;
    attributes["skinWeight"] = attribute("Float32", 4, bindings, &Binding::weights);
    attributes["skinIndex"] = attribute("Uint16", 4, bindings, [](const Binding& binding) {
      std::array<std::uint16_t, Binding::most> joints{};
      std::ranges::copy(binding.carriers, joints.begin());
      return joints;
    });
  }

  // Exporters give a white or a grey to what has no colour of its own.
  Vec3 plain_colour(const Material& material, bool is_leaf) const {
    const Vec3 own = rgb_of(material.colour);
    const auto [least, most] = std::minmax({own.x, own.y, own.z});
    const std::size_t baked_sets = asset_.has_baked_colours() ? 1 : 0;
    if (most - least >= 0.02 || (material.is_from_gltf && asset_.surface.colour_sets.size() > baked_sets))
      return own;
    return is_leaf ? leaf_colour(1) : bark_colour;
  }

  // It reads its images by one UV set, whose number it gives too.
  std::pair<Json, int> material_of(const Material& material, bool is_leaf) {
    Json maps = Json::object();
    int uv_set = 0;
    for (const char* role : {"base_colour", "normal"}) {
      const auto texture = std::ranges::find(material.textures, role, &Texture::role);
      if (texture == material.textures.end() || !texture->embedded) continue;
      if (!maps.empty() && texture->uv_set != uv_set) continue;
      uv_set = texture->uv_set;
      const auto [image, is_new] = images_.try_emplace(texture->embedded.get());
      if (is_new) image->second = add_block(*texture->embedded);
      const Json facts = object_in(texture->gltf);
      const auto object_at = [&](const char* path) {
        const Json::json_pointer pointer(path);
        return facts.contains(pointer) && facts[pointer].is_object() ? facts[pointer] : Json::object();
      };
      maps[role] = {{"block", image->second},
                    {"sampler", object_at("/sampler")},
                    {"transform", object_at("/info/extensions/KHR_texture_transform")}};
    }
    const auto [red, green, blue] =
        maps.contains("base_colour") ? rgb_of(material.colour) : plain_colour(material, is_leaf);
    // Blended cards would need sorting, so they are cut out too.
    return {{{"colour", {red, green, blue}},
             {"cutoff", material.is_blended ? 0.4F : material.alpha_cutoff},
             {"is_two_sided", material.is_two_sided},
             {"roughness", material.roughness},
             {"maps", maps}},
            uv_set};
  }

  // Numbers the vertices of some triangles afresh, and lists those in kept_.
  int add_triangles(std::vector<Index3> triangles, int vertices) {
    std::vector<int> numbers(vertices, -1);
    kept_.clear();
    for (Index3& triangle : triangles) {
      for (int corner = 0; corner < 3; ++corner) {
        int& number = numbers[triangle[corner]];
        if (number < 0) {
          number = static_cast<int>(kept_.size());
          kept_.push_back(triangle[corner]);
        }
        triangle[corner] = number;
      }
    }
    return add_block(triangles);
  }

  // Of the finest level of detail.
  void add_parts(const Surface& surface, bool moves) {
    const std::vector<MeshObject>& objects = asset_.surface.outline.objects;
    const auto is_drawn = [&](std::size_t n) {
      const int object = surface.object_of(n);
      return moves ? surface.purpose_of(n) == Purpose::plant : object >= 0 && is_drawn_still(objects[object]);
    };
    const auto is_foliage = [&](const Index3& triangle) {
      const auto is_leafy = [&](int vertex) {
        return vertex < std::ssize(asset_.foliage) && asset_.foliage[vertex];
      };
      return moves && (is_leafy(triangle.x) || is_leafy(triangle.y) || is_leafy(triangle.z));
    };
    for (auto& [key, triangles] : parts_to_draw(asset_, surface, is_drawn, is_foliage)) {
      const auto [index, is_leaf] = key;
      const auto [material, uv_set] = material_of(materials_[index], is_leaf);
      Json part{{"moves", moves},
                {"material", material},
                {"triangles", add_triangles(std::move(triangles), surface.vertices())}};
      Json& attributes = part["attributes"];
      attributes["position"] = attribute("Float32", 3, surface.positions, &Vec3::as<float>);
      attributes["normal"] = attribute("Int8", 4, surface.normals, [](const Vec3f& normal) {
        const Vec3f scaled = 127.0F * normalized(normal);
        return std::array<std::int8_t, 4>{static_cast<std::int8_t>(scaled.x),
                                          static_cast<std::int8_t>(scaled.y),
                                          static_cast<std::int8_t>(scaled.z), 0};
      });
      if (!material["maps"].empty() && uv_set >= 0 && uv_set < std::ssize(surface.uv_sets))
        attributes["uv"] = attribute("Float32", 2, surface.uv_sets[uv_set]);
      // Only glTF says that they tint. In other formats they are as often an artist's masks.
      if (const std::size_t own = moves && asset_.has_baked_colours() ? 1 : 0;
          materials_[index].is_from_gltf && own < surface.colour_sets.size())
        attributes["color"] = colours(surface.colour_sets[own]);
      if (moves) add_motion(attributes);
      json_["parts"].push_back(std::move(part));
    }
  }

  // Its texels are rounded as in its file.
  Json data_texture(const BakedTexture& baked) {
    const FloatTexture& texture = baked.texture;
    const auto rounded = [&](auto round) {
      std::vector<decltype(round(0.0F))> numbers;
      numbers.reserve(4 * texture.texels.size());
      for (const Rgba& texel : texture.texels)
        std::ranges::transform(texel, std::back_inserter(numbers), round);
      return numbers;
    };
    const bool is_half = baked.file.ends_with(".exr");
    return {{"block", is_half ? add_block(rounded(half_bits)) : add_block(rounded(in_eight_bits))},
            {"width", texture.width},
            {"height", texture.height},
            {"is_half", is_half},
            {"is_filtered", texture.is_filtered}};
  }

  Json shader(const std::string& glsl, std::span<const BakedTexture> textures, const char* lookup) {
    Json json{{"glsl", glsl}, {"lookup", lookup}, {"textures", Json::object()}};
    for (const BakedTexture& own : textures) json["textures"][own.texture.name] = data_texture(own);
    return json;
  }

  void add_armature(const Armature& armature) {
    std::vector<int> parents;
    std::vector<Vec3f> pivots;
    for (const Armature::Joint& joint : armature.joints) {
      parents.push_back(joint.parent);
      pivots.push_back(joint.pivot.as<float>());
    }
    std::vector<Rgba> turns;
    for (const std::vector<Quaternion>& frame : armature.turns) {
      for (const auto& [v, w] : frame) turns.push_back(texel_of(v.as<float>(), static_cast<float>(w)));
    }
    json_["armature"] = {{"parents", parents},
                         {"pivots", add_block(pivots)},
                         {"turns", add_block(turns)},
                         {"rate", armature.rate}};
  }

  const Asset& asset_;
  std::span<const Material> materials_;
  std::string page_;
  Json json_;
  int blocks_ = 0;
  std::map<const void*, int> images_;  // their blocks
  std::vector<int> kept_;              // the vertices of the part that is being added
};

}  // namespace

std::string why_no_preview(std::string_view kind) {
  const bool lacks_code = webassembly().contains(kind) && webassembly().at(kind).empty();
  if (!three_js().empty() && !lacks_code) return "";
  return fmt::format("it has no {}, since this Bough was built without {}. scripts/setup installs that",
                     preview_page_name, three_js().empty() ? "three.js" : "a compiler of WebAssembly");
}

std::string preview_page(const Asset& asset, std::span<const Material> materials) {
  return PageWriter(asset, materials).finish();
}

}  // namespace bough
