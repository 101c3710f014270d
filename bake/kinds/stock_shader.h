#pragma once

// What a plant would get with no Bough: Pivot Painter 2, with Unreal's default values.

#include "bake/asset.h"
#include "bake/plant.h"

namespace bough {

// For the elements as they were found, folded to four levels.
StockShader stock_shader_for(const Plant& plant);
// For a mesh whose elements already fit the format.
StockShader stock_shader_for(const TreeMesh& mesh);

}  // namespace bough
