#pragma once

// What `bough inspect` finds in a file.

#include "sim/import/wind/measured_wind.h"
#include "sim/record/recording.h"
#include "sim/results/json.h"
#include "sim/run/input.h"
#include "sim/scene/scene.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

enum class FileKind : std::uint8_t { fit, recording, wind_record, experiment };

// Refuses settings for a fit or a recording.
FileKind kind_to_inspect(const Input& input);
// It may name a fit that is yet to be made.
Scene scene_to_inspect(const Input& input);
std::size_t fluid_bytes(const Scene& scene);

std::string_view name_of(UpAxis up);
std::vector<std::string> material_names(const Surface& surface);
std::string object_of(const MeshElement& element, const TreeMesh& mesh);
// Those of what stays still beside a plant, placed as its own are.
std::vector<MeshElement> still_elements(const TreeMesh& mesh);

// What a reader should know of a recording's damage, or of the lack of it; and of a wind record.
std::vector<std::string> damage_warnings(const Recording& recording);
std::vector<std::string> record_warnings(const MeasuredWind& measured, const WindFacts& facts);

// Adds nothing for a tree that has no mesh.
void add_mesh_facts(const Tree& tree, Json& facts);
Json trees_as_json(Stands stands, std::span<const TreeOrigin> origins);
Json recording_as_json(const Recording& recording);
// Of any of the kinds.
Json facts_as_json(const Input& input);

}  // namespace bough
