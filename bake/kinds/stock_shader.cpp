#include "bake/kinds/stock_shader.h"

#include "bake/engine/shader_files.h"
#include "bake/kinds/elements.h"
#include "sim/models/branch_shape.h"
#include "sim/models/pivot_painter.h"

namespace bough {

StockShader stock_shader_for(const Plant& plant) {
  constexpr int most_elements = 30'720;  // that a half float can name
  TreeMesh mesh{.elements = plant.mesh.elements, .element_of_vertex = plant.mesh.element_of_vertex};
  fold_levels(mesh, branch_levels);
  reduce_elements(mesh, most_elements);
  return std::ssize(mesh.elements) > most_elements ? StockShader() : stock_shader_for(mesh);
}

StockShader stock_shader_for(const TreeMesh& mesh) {
  const PivotTextures textures(mesh.elements);
  StockShader stock{
      glsl_of("plant_stock", material_members(default_parameters(own_noise_kind.specs({})))),
      {{"pivots.exr", textures.pivots}, {"axes.tga", textures.axes}, {"noise.tga", noise_texture()}}};
  stock.lookups.reserve(mesh.element_of_vertex.size());
  for (const int element : mesh.element_of_vertex)
    stock.lookups.push_back(texel_centre(element, textures.pivots.width, textures.pivots.height));
  return stock;
}

}  // namespace bough
