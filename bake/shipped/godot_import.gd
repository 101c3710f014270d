# Godot 3 runs this as it imports the bake's GLB, and it gives the plant its moving material.
#
# Godot keeps only two UV sets, and rounds those and the colours. So the baked ones are read again from the file:
# the lookup goes to UV2, and the number of each vertex's leaf to the alpha of its colour.
tool
extends EditorScenePostImport

var facts: Dictionary
var gltf: Dictionary
var buffer: PoolByteArray
var materials := {}  # the moving ones, by those that Godot made


func post_import(scene: Object) -> Object:
	var file := File.new()
	if file.open(get_source_file().get_base_dir().plus_file("bake.json"), File.READ) != OK:
		push_error("%s has no bake.json beside it, so it will not move." % get_source_file())
		return scene
	facts = parse_json(file.get_as_text())
	file.open(get_source_file(), File.READ)
	gltf = parse_json(read_chunk(file, 12).get_string_from_utf8())
	buffer = read_chunk(file, file.get_position())
	file.close()
	set_up(scene, nodes_by_shape())
	return scene


func material_file() -> String:
	return get_source_file().get_basename() + ".tres"


func read_chunk(file: File, start: int) -> PoolByteArray:
	file.seek(start)
	var length := file.get_32()
	file.seek(start + 8)
	return file.get_buffer(length)


# With a type and a count before them, a buffer's floats are a Variant.
func accessor(index: int, type: int):
	var view: Dictionary = gltf.bufferViews[gltf.accessors[index].bufferView]
	var stream := StreamPeerBuffer.new()
	stream.put_32(type)
	stream.put_32(gltf.accessors[index].count)
	stream.put_data(buffer.subarray(view.byteOffset, view.byteOffset + view.byteLength - 1))
	return bytes2var(stream.data_array)


# Godot changes names, so a node is known by its vertices.
func nodes_by_shape() -> Dictionary:
	var nodes := {}
	for node in gltf.nodes:
		if not node.has("mesh"):
			continue
		var shape := []
		for primitive in gltf.meshes[node.mesh].primitives:
			shape.append(hash(accessor(primitive.attributes.POSITION, TYPE_VECTOR3_ARRAY)))
		nodes[str(shape)] = nodes.get(str(shape), []) + [node]
	return nodes


func set_up(instance: Node, nodes: Dictionary) -> void:
	for child in instance.get_children():
		set_up(child, nodes)
	if instance is AnimationPlayer:
		instance.autoplay = instance.get_animation_list()[0]
		instance.get_animation(instance.autoplay).loop = true
	if not instance is MeshInstance:
		return
	var shape := []
	for surface in instance.mesh.get_surface_count():
		shape.append(hash(instance.mesh.surface_get_arrays(surface)[Mesh.ARRAY_VERTEX]))
	if not nodes.get(str(shape)):
		push_error("Godot has changed the vertices of %s, so it will not move." % instance.name)
		return
	var node: Dictionary = nodes[str(shape)].pop_front()
	var role: Dictionary = node.get("extras", {}).get("bough", {}) if node.get("extras") is Dictionary else {}
	var purpose: String = role.get("purpose", "plant")
	var primitives: Array = gltf.meshes[node.mesh].primitives
	instance.visible = purpose in ["plant", "ground"] and role.get("level", 0) == 0
	var has_shader := ResourceLoader.exists(material_file())
	if has_shader and not purpose in ["collision", "ground"] and primitives[0].mode == 4:
		instance.mesh = moving_mesh(instance.mesh, primitives)
		instance.extra_cull_margin = instance.get_aabb().size.length() / 2


func moving_mesh(imported: ArrayMesh, primitives: Array) -> ArrayMesh:
	var mesh := ArrayMesh.new()
	for surface in primitives.size():
		var attributes: Dictionary = primitives[surface].attributes
		var arrays := imported.surface_get_arrays(surface)
		if facts.baked_uv_sets:
			arrays[Mesh.ARRAY_TEX_UV2] = uv_set(attributes, facts.baked_uv_sets.back())
		arrays[Mesh.ARRAY_COLOR] = colours(attributes, arrays[Mesh.ARRAY_VERTEX].size())
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, [], 0)
		var given := imported.surface_get_material(surface)
		if not materials.has(given):
			materials[given] = moving_material(given, gltf.materials[primitives[surface].material])
		mesh.surface_set_material(surface, materials[given])
	return mesh


func uv_set(attributes: Dictionary, index: int) -> PoolVector2Array:
	return accessor(attributes["TEXCOORD_%d" % index], TYPE_VECTOR2_ARRAY)


func colours(attributes: Dictionary, count: int) -> PoolColorArray:
	var baked = accessor(attributes.COLOR_0, TYPE_COLOR_ARRAY) if attributes.has("COLOR_0") else null
	var leaves = uv_set(attributes, facts.leaf_uv_set) if facts.has("leaf_uv_set") else null
	var found := PoolColorArray()
	for n in count:
		var colour: Color = baked[n] if baked else Color.white
		colour.a = floor(1024 * leaves[n].x) + 1024 * floor(1024 * leaves[n].y) if leaves else 0.0
		found.append(colour)
	return found


func moving_material(given: SpatialMaterial, source: Dictionary) -> Material:
	var material: ShaderMaterial = load(material_file()).duplicate()
	material.resource_name = given.resource_name
	material.set_shader_param("albedo", given.albedo_color)
	material.set_shader_param("albedo_texture", given.albedo_texture)
	material.set_shader_param("normal_texture", given.normal_texture)
	material.set_shader_param("normal_scale", given.normal_scale if given.normal_enabled else 0.0)
	material.set_shader_param("roughness", given.roughness)
	# Blended cards would need sorting, so they are cut out too.
	if source.get("alphaMode", "OPAQUE") != "OPAQUE":
		material.set_shader_param("alpha_cutoff", source.get("alphaCutoff", 0.5))
	return material
