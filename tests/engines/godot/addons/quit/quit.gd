# The editor's own --quit does not wait for its imports.
tool
extends EditorPlugin


func _enter_tree() -> void:
	get_editor_interface().get_resource_filesystem().connect("resources_reimported", self, "finish")


func finish(_files: PoolStringArray) -> void:
	File.new().open("res://imported", File.WRITE)
	get_tree().quit()
