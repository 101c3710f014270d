# Shows the imported plants that jobs.json lists, and writes what Godot made of them to seen.json.
extends SceneTree

const SIDE = 512  # pixels, three for each vertex

# The plant's own vertex() runs, but each point is drawn to a pixel that its UV names. The pixel's three bytes
# are one coordinate of where the vertex went, from -16 to 16 m.
const READING = """
	POSITION = vec4(2.0 * UV - 1.0, 0.0, 1.0);
	POINT_SIZE = 1.0;
}
void fragment() {
	int axis = (int(UV.x * %d.0) + %d * int(UV.y * %d.0)) %% 3;
	int code = int(((axis == 0 ? VERTEX.x : (axis == 1 ? VERTEX.y : VERTEX.z)) + 16.0) * 524288.0);
	ALBEDO = (vec3(ivec3(code >> 16, (code >> 8) & 255, code & 255)) + 0.25) / 255.0;
}
""" % [SIDE, SIDE, SIDE]


func _init() -> void:
	yield(self, "idle_frame")
	var file := File.new()
	file.open("res://jobs.json", File.READ)
	var seen := []
	for job in parse_json(file.get_as_text()):
		seen.append(yield(carry_out(job), "completed"))
	file.open("res://seen.json", File.WRITE)
	file.store_string(to_json(seen))
	file.close()
	quit()


func carry_out(job: Dictionary) -> Dictionary:
	var view := Viewport.new()
	view.size = Vector2(SIDE, SIDE)
	view.own_world = true
	view.render_target_update_mode = Viewport.UPDATE_ALWAYS
	view.add_child(Camera.new())
	var plant: Spatial = load(job.scene).instance()
	plant.rotation_degrees.y = job.yaw_deg
	view.add_child(plant)
	root.add_child(view)

	var seen := {"rest": [], "moved": [], "shown": [], "texels": {}, "plays": false}
	var shown := []
	var meshes := []
	for node in all_under(plant):
		if node is AnimationPlayer and node.is_playing():
			seen.plays = true
			node.seek(job.time, true)
			node.playback_active = false
		if node is MeshInstance and node.visible:
			shown.append(node)
			seen.shown.append(node.name)
			if node.mesh.surface_get_material(0) is ShaderMaterial:
				meshes.append(node)
	if job.picture:
		yield(take_picture(view, shown, job), "completed")

	for node in all_under(plant):
		if node is MeshInstance:
			node.visible = node in meshes
	for node in meshes:
		node.mesh = as_points(node.mesh, job, seen.rest)
		node.extra_cull_margin = 1000
	view.keep_3d_linear = true
	var image: Image = yield(frame_of(view), "completed")
	image.convert(Image.FORMAT_RGB8)
	var bytes := image.get_data()
	for n in seen.rest.size():
		seen.moved.append((bytes[3 * n] << 16 | bytes[3 * n + 1] << 8 | bytes[3 * n + 2]) / 524288.0 - 16)
	for path in job.textures:
		seen.texels[path] = Marshalls.raw_to_base64(load(path).get_data().get_data())
	view.free()
	return seen


func all_under(node: Node) -> Array:
	var found := [node]
	for child in node.get_children():
		found += all_under(child)
	return found


func frame_of(view: Viewport) -> Image:
	for _frame in 3:
		yield(VisualServer, "frame_post_draw")
	return view.get_texture().get_data()


func set_for(job: Dictionary, given: ShaderMaterial) -> ShaderMaterial:
	var material: ShaderMaterial = given.duplicate()
	for name in job.values:
		var v = job.values[name]
		if v is Array:
			v = Vector3(v[0], v[1], v[2]) if v.size() == 3 else Plane(v[0], v[1], v[2], v[3])
		material.set_shader_param(name, v)
	return material


func take_picture(view: Viewport, meshes: Array, job: Dictionary) -> void:
	var box: AABB = meshes[0].get_aabb()
	for node in meshes:
		box = box.merge(node.get_aabb())
	var camera := view.get_camera()
	var sun := DirectionalLight.new()
	sun.rotation_degrees = Vector3(-45, -30, 0)
	sun.shadow_enabled = true
	view.add_child(sun)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color(0.75, 0.84, 0.92)
	camera.environment.ambient_light_color = Color(0.6, 0.6, 0.6)
	camera.translation = box.position + box.size / 2 + Vector3(0, 0, 0.9 * box.get_longest_axis_size())
	view.size = Vector2(640, 640)
	var image: Image = yield(frame_of(view), "completed")
	image.flip_y()
	image.convert(Image.FORMAT_RGB8)
	image.save_png(job.picture)
	view.size = Vector2(SIDE, SIDE)
	camera.translation = Vector3.ZERO
	camera.environment = null
	sun.free()


func as_points(mesh: ArrayMesh, job: Dictionary, rest: Array) -> ArrayMesh:
	var points := ArrayMesh.new()
	for surface in mesh.get_surface_count():
		var arrays := mesh.surface_get_arrays(surface)
		var pixels := PoolVector2Array()
		for place in arrays[Mesh.ARRAY_VERTEX]:
			for axis in 3:
				pixels.append(Vector2(rest.size() % SIDE + 0.5, rest.size() / SIDE + 0.5) / SIDE)
				rest.append(place[axis])
		var count: int = arrays[Mesh.ARRAY_VERTEX].size()
		arrays[Mesh.ARRAY_INDEX] = null
		for slot in arrays.size():
			if arrays[slot] != null:
				arrays[slot] = thrice(arrays[slot], count)
		arrays[Mesh.ARRAY_TEX_UV] = pixels
		points.add_surface_from_arrays(Mesh.PRIMITIVE_POINTS, arrays, [], 0)

		var material := set_for(job, mesh.surface_get_material(surface))
		var code := material.shader.code.replace("cull_disabled", "cull_disabled, unshaded, depth_test_disable")
		var shader := Shader.new()
		shader.code = code.substr(0, code.find("}\n\nvoid fragment()")) + READING
		material.shader = shader
		points.surface_set_material(surface, material)
	return points


func thrice(values, count: int):
	var width: int = values.size() / count
	var copies := []
	for n in 3 * values.size():
		copies.append(values[n / (3 * width) * width + n % width])
	return convert(copies, typeof(values))
