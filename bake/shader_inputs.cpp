#include "bake/shader_inputs.h"

#include <fmt/core.h>
#include <map>

#include "sim/models/branch_shape.h"
#include "sim/models/mixture.h"
#include "sim/models/modal.h"
#include "sim/models/motion_model.h"
#include "sim/models/pivot_painter.h"

namespace bough {
namespace {

void add_elements(const ModelContext& context, bool reads_wind_at_tip, ShaderAssets& assets) {
  const std::vector<Branch>& branches = context.tree.branching.branches;
  const std::vector<Vec3> spans = branch_spans(context, context.tree.branching);
  std::vector<Rgba> pivots;
  std::vector<Rgba> axes;
  for (int n = 0; n < std::ssize(branches); ++n) {
    const Branch& branch = branches[n];
    const Vec3f xvector = to_unreal_axes(normalized(spans[n]).as<float>());
    pivots.push_back(texel_of(centimetres_per_metre * to_unreal_axes(branch.pivot.as<float>()),
                              packed_index(branch.parent < 0 ? n : branch.parent)));
    axes.push_back(texel_of(0.5F * (xvector + Vec3f{1, 1, 1}),
                            centimetres_per_metre * static_cast<float>(norm(spans[n])) / longest_extent));
    assets.station_of_element.push_back(
        context.stations.nearest(reads_wind_at_tip ? branch.pivot + spans[n] : branch.middle()));
  }
  assets.textures.push_back(in_rows("pivot_texture", std::move(pivots)));
  assets.textures.push_back(in_rows("axis_texture", std::move(axes)));
}

void add_materials(const ModelKind& kind, const Parameters& parameters, std::vector<Uniform>& uniforms) {
  const std::vector<WeatherGrid::Share> shares = mixture_shares(parameters);
  const auto copies = max<std::size_t>(shares.size(), 1);
  std::vector<float> weights;
  for (std::size_t copy = 0; copy < copies; ++copy) {
    const std::string material = fmt::format("materials[{}].", copy);
    for (auto& [name, values] : material_members(row_of(parameters, copy, copies)))
      uniforms.push_back({material + name, std::move(values)});
    if (&kind == &own_noise_kind) uniforms.push_back({material + "gust_exponent", {0}});
    weights.push_back(shares.empty() ? 1 : shares[copy].weight);
  }
  uniforms.push_back({"material_count", {static_cast<float>(copies)}});
  uniforms.push_back({"weights", std::move(weights)});
}

ShaderAssets modal_assets(const Skeleton& skeleton, const ShapeModel& model) {
  std::vector<Rgba> texels;
  for (const Cylinder& segment : skeleton)
    texels.insert(texels.end(), {texel_of(segment.start.as<float>()), texel_of(segment.end.as<float>())});
  for (const Pose& shape : model.shapes()) {
    for (const auto& [start, end] : shape) texels.insert(texels.end(), {texel_of(start), texel_of(end)});
  }
  return {"modal",
          {in_rows("shape_texture", std::move(texels))},
          {{"shape_segments", {static_cast<float>(skeleton.size())}}}};
}

bool is_plain_cross_product(const ModelOptions& options) {
  return options.levels == Levels::four && options.rotations == Rotations::added &&
         options.axis == TurnAxis::cross && !options.inertia;
}

}  // namespace

std::string_view shipped_shader(std::string_view name) {
  static const std::map<std::string_view, std::string_view> shaders{
#include "shipped_shaders.inc"
  };
  return shaders.at(name);
}

std::string_view shipped_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "runtime_files.inc"
#include "shipped_files.inc"
  };
  return files.at(name);
}

std::string with_includes(std::string_view name,
                          const std::function<std::string_view(std::string_view)>& text_of) {
  constexpr std::string_view opening = "#include \"";
  constexpr std::string_view closing = ".glsl\"";
  std::string text(text_of(name));
  for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    const std::size_t start = at + opening.size();
    const std::size_t end = text.find(closing, start);
    text.replace(at, end + closing.size() - at, with_includes(text.substr(start, end - start), text_of));
  }
  return text;
}

std::vector<Uniform> material_members(const Parameters& parameters) {
  std::vector<Uniform> members;
  for (const auto& [name, unit, values, shape] : parameters.all()) {
    Uniform& member = members.emplace_back(Uniform{name, {values.begin(), values.end()}});
    if (name != "angle_contribution") continue;
    const std::vector<float> listed = member.values;
    member.values = {0, listed[0], listed[1], listed[3], 0, 0, listed[2], listed[4], 0, 0, 0, listed[5]};
  }
  return members;
}

FloatTexture noise_texture() {
  FloatTexture texture{"noise_texture", WindNoise::side, WindNoise::side, {}, true};
  for (const auto& [r, g, b, a] : WindNoise::texture().texels())
    texture.texels.push_back({r / 255.0F, g / 255.0F, b / 255.0F, a / 255.0F});
  return texture;
}

std::optional<ShaderAssets> shader_assets(const ModelKind& kind, const ModelContext& context,
                                          const Parameters& parameters, const MotionModel& model) {
  if (const auto* shapes = dynamic_cast<const ShapeModel*>(&model))
    return modal_assets(context.tree.skeleton, *shapes);
  const bool is_painter = &kind == &pivot_painter_kind || &kind == &own_noise_kind;
  if (!is_painter && (&kind != &cross_product_kind || !is_plain_cross_product(context.options)))
    return std::nullopt;
  ShaderAssets assets{is_painter ? "pivot_painter" : "cross_product"};
  add_elements(context, is_painter, assets);
  add_materials(kind, parameters, assets.uniforms);
  if (is_painter) assets.textures.push_back(noise_texture());
  return assets;
}

ShaderFrame shader_frame(const ModelKind& kind, const ShaderAssets& assets, const MotionModel& model,
                         const MotionInput& input) {
  if (const auto* shapes = dynamic_cast<const ShapeModel*>(&model)) {
    std::vector<float> terms;
    for (const auto [shape, amount] : shapes->terms())
      terms.insert(terms.end(), {static_cast<float>(shape), amount});
    return {{{"shape_term_count", {static_cast<float>(terms.size()) / 2}}, {"shape_terms", terms}}};
  }
  const Vec3f toward =
      painter_wind(&kind == &own_noise_kind ? input.weather : StaticBend::mean_of(input.wind).as<float>());
  ShaderFrame frame{
      {{"time", {static_cast<float>(input.time)}}, {"wind_direction", {toward.x, toward.y, toward.z}}}};
  for (const int station : assets.station_of_element)
    frame.element_winds.push_back(texel_of(to_unreal_axes(input.wind[station])));
  return frame;
}

}  // namespace bough
