"""Stands in for the Unreal editor's module, and logs what a script does to it."""

from pathlib import Path
from types import SimpleNamespace


class Kind(type):
    """A class of the module. Its other attributes are enumerators or static functions."""

    def __getattr__(cls, name):
        if name.startswith("__") or (name == "MP_WORLD_POSITION_OFFSET" and cls.editor.version < (5, 6)):
            raise AttributeError(name)
        cls.editor.used.add((cls.__name__, name))
        return name if name.isupper() else lambda *words: cls.editor.call(cls, name, words)


class Thing(metaclass=Kind):
    def __init__(self, *words):
        self.words, self.values, self.inputs = words, {}, {}

    def __iter__(self):
        assert type(self).__name__ == "ObjectIterator"
        return iter(self.editor.nodes)

    def __getattr__(self, name):
        self.editor.used.add((type(self).__name__, name))
        return lambda *words: self.editor.call(self, name, words)

    def set_editor_property(self, name, value):
        self.editor.used.add((type(self).__name__, name))
        self.editor.log.append((type(self).__name__, name))
        if name == "combine_static_meshes" and self.editor.version >= (5, 8):
            raise AttributeError(f"Failed to find property {name!r}")
        self.values[name] = value

    def get_editor_property(self, name):
        self.editor.used.add((type(self).__name__, name))
        parts = {
            "mesh_pipeline": "InterchangeGenericMeshPipeline",
            "common_meshes_properties": "InterchangeGenericCommonMeshesProperties",
        }
        return (
            self.values.setdefault(name, getattr(self.editor, parts[name])())
            if name in parts
            else self.values[name]
        )


class Editor:
    """An imported mesh has two LODs, each of which would unwrap a lightmap over UV index 1."""

    def __init__(self, is_skeletal=False, version=(5, 6)):
        self.version, self.nodes, self.added_lods = version, [], {}
        self.used, self.log, self.assets, self.properties = set(), [], {}, {}
        self.errors, self.is_skeletal = [], is_skeletal
        self.log_error = self.log_warning = self.errors.append
        self.lods = [self.MeshBuildSettings() for _ in range(2)]
        for lod in self.lods:
            lod.values = {"generate_lightmap_u_vs": True, "dst_lightmap_index": 1}

    def __getattr__(self, name):
        if not name[0].isupper() or (
            name == "InterchangeCombineStaticMeshesBehavior" and self.version < (5, 8)
        ):
            raise AttributeError(name)
        setattr(self, name, Kind(name, (Thing,), {"editor": self}))
        return getattr(self, name)

    def module(self):
        editor = self

        class Module(SimpleNamespace):
            def __getattr__(self, name):
                return getattr(editor, name)

        return Module(log=lambda _: None, get_editor_subsystem=lambda kind: kind())

    def imported(self, task):
        file = task.values["filename"]
        mesh = self.SkeletalMesh if self.is_skeletal else self.StaticMesh
        asset = self.assets.setdefault(Path(file).name, (mesh if file.endswith(".glb") else self.Texture2D)())
        asset.source = Path(file).read_bytes()
        return [asset]

    def new_node(self, owner, kind):
        self.nodes.append(kind())
        self.nodes[-1].outer = owner
        return self.nodes[-1]

    def delete_nodes(self, owner, *only):
        self.nodes = [node for node in self.nodes if node.outer is not owner or (only and node not in only)]

    def connect(self, source, _, node, pin):
        node.inputs[pin] = source
        return True

    def add_lod(self, lod, source):
        self.added_lods[lod] = source
        return lod

    def delete_asset(self, asset):
        self.assets = {name: own for name, own in self.assets.items() if own is not asset}

    def call(self, owner, name, words):
        self.log.append((name, words))
        answers = {
            "get_asset_tools": self.AssetTools,
            "get_objects": lambda: self.imported(owner),
            "create_asset": lambda own, place, kind, _: self.assets.setdefault(f"{place}/{own}", kind()),
            "does_asset_exist": lambda path: path in self.assets,
            "load_asset": lambda path: self.assets[path],
            "list_assets": lambda _: list(self.assets),
            "delete_loaded_asset": self.delete_asset,
            "get_outer": lambda: owner.outer,
            "create_material_expression": self.new_node,
            "create_material_expression_in_function": self.new_node,
            "delete_material_expression": self.delete_nodes,
            "delete_material_expression_in_function": self.delete_nodes,
            "delete_all_material_expressions_in_function": self.delete_nodes,
            "connect_material_expressions": self.connect,
            "set_lod_from_static_mesh": lambda _, lod, source, *__: self.add_lod(lod, source.source),
            "import_lod": lambda _, lod, file: self.add_lod(lod, Path(file).read_bytes()),
            "connect_material_property": lambda source, _, own: self.properties.setdefault(own, source),
            "get_lod_count": lambda _: len(self.lods),
            "get_num_uv_channels": lambda *_: 2,
            "get_lod_build_settings": lambda _, lod: self.lods[lod],
        }
        return answers.get(name, lambda *_: None)(*words)
