#pragma once

#include "sim/import/trees/gltf_file.h"
#include "sim/tree/surface.h"

namespace bough {

// All of a file's, each with its whole JSON. A texture that has an image in several formats is listed once
// for each, the most widely read first.
std::vector<Material> read_materials(GltfFile& file);

// A quantised UV set is put back to size by a transform on every texture that reads it. If all of a
// material's have the same one, this takes it off them and applies it to the UVs of the material's surfaces.
void dequantise_uvs(Material& material, int set, std::span<Surface* const> surfaces);

}  // namespace bough
