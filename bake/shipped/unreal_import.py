"""Imports the bake in this script's folder into the Unreal editor, with the settings that it needs.

Run it with Tools > Execute Python Script. Its names are checked against the Python stubs of Unreal 5.5
and 5.6. It has not been run in Unreal.

With the argument `check`, it only reports the LODs whose lightmaps would do harm.
"""

import copy
import json
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

import unreal

DESTINATION = "/Game/Bough"

FOLDER = Path(__file__).resolve().parent
BAKE = json.loads((FOLDER / "bake.json").read_text(encoding="utf-8"))
PLACE = f"{DESTINATION}/{BAKE['name']}"
LEAF_UV_SET = BAKE.get("leaf_uv_set")
DATA_UV_SETS = BAKE["baked_uv_sets"] + ([] if LEAF_UV_SET is None else [LEAF_UV_SET])
IS_SKELETAL = BAKE["kind"] in ("skeleton", "articulated")
EDITING = unreal.MaterialEditingLibrary


def with_settings(thing: Any, **values: Any) -> Any:
    for name, value in values.items():
        thing.set_editor_property(name, value)
    return thing


def import_file(file: Path, kind: type, options: Any = None) -> Any:
    task = with_settings(
        unreal.AssetImportTask(),
        filename=str(file),
        destination_path=PLACE,
        automated=True,
        replace_existing=True,
        options=options,
    )
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    for asset in task.get_objects():
        if isinstance(asset, kind):
            return asset
    raise RuntimeError(f"{file.name} did not import as a {kind.__name__}. The Output Log says why")


def import_texture(sampler: str, name: str) -> Any:
    is_noise = sampler == "noise_texture"
    compressions = unreal.TextureCompressionSettings
    address = unreal.TextureAddress.TA_WRAP if is_noise else unreal.TextureAddress.TA_CLAMP
    return with_settings(
        import_file(FOLDER / name, unreal.Texture2D),
        srgb=False,
        compression_settings=compressions.TC_HDR
        if name.endswith(".exr")
        else compressions.TC_VECTOR_DISPLACEMENTMAP,
        mip_gen_settings=unreal.TextureMipGenSettings.TMGS_NO_MIPMAPS,
        filter=unreal.TextureFilter.TF_BILINEAR if is_noise else unreal.TextureFilter.TF_NEAREST,
        address_x=address,
        address_y=address,
        never_stream=True,
        virtual_texture_streaming=False,
    )


class Glb:
    """Combining would merge a file's levels of detail, so each is given a file of its own."""

    def __init__(self, file: Path) -> None:
        data = file.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.document, self.binary_chunk = json.loads(data[20 : 20 + length]), data[20 + length :]
        self.colliders: list[int] = []
        levels: dict[float, list[int]] = {}
        for index, node in enumerate(self.document["nodes"]):
            extras = node.get("extras")
            mark = extras.get("bough", {}) if isinstance(extras, dict) else {}
            purpose = mark.get("purpose", "plant")
            if "mesh" in node and purpose == "collision":
                self.colliders.append(index)
            elif "mesh" in node:
                # A billboard that is on no level of its own comes after them all.
                level = mark.get("level") or (float("inf") if purpose == "billboard" else 0)
                levels.setdefault(level, []).append(index)
        self.levels = [levels[level] for level in sorted(levels)]  # the nodes of each

    def names_on(self, level: int) -> dict[int, str]:
        """Of its nodes. Unreal takes a collision shape for one only if it is named after a mesh."""
        names = {node: f"Part{n}" for n, node in enumerate(self.levels[level])}
        for n, node in enumerate(self.colliders if level == 0 and not IS_SKELETAL else []):
            prefix = self.document["nodes"][node].get("name", "")[:4].upper()
            names[node] = f"{prefix if prefix in ('UBX_', 'UCP_', 'USP_') else 'UCX_'}Part0_{n:02}"
        return names

    def write_level(self, level: int, file: Path) -> Path:
        document, names = copy.deepcopy(self.document), self.names_on(level)
        meshes: list[Any] = []
        for index, node in enumerate(document["nodes"]):
            # The levels that this lists are in no scene.
            document["scenes"][0]["nodes"] += node.get("extensions", {}).pop("MSFT_lod", {}).get("ids", [])
            if index in names:
                meshes.append(document["meshes"][node["mesh"]] | {"name": names[index]})
                node.update(name=names[index], mesh=len(meshes) - 1)
            elif "mesh" in node:
                node.update(name=f"Empty{index}")
                for key in ("mesh", "skin"):
                    node.pop(key, None)
        document["meshes"] = meshes
        if level > 0:
            document.pop("animations", None)
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + self.binary_chunk
        file.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return file


def import_combined(file: Path) -> Any:
    pipeline = unreal.InterchangeGenericAssetsPipeline()
    # Nanite would blend the baked UVs as it simplifies.
    meshes = with_settings(
        pipeline.get_editor_property("mesh_pipeline"),
        build_nanite=False,
        generate_lightmap_u_vs=False,
        import_collision_according_to_mesh_name=True,
    )
    # Where this replaces combine_static_meshes, setting that is an error.
    if hasattr(unreal, "InterchangeCombineStaticMeshesBehavior"):
        with_settings(
            meshes, combine_static_meshes_behavior=unreal.InterchangeCombineStaticMeshesBehavior.ALL
        )
    else:
        with_settings(meshes, combine_static_meshes=True)
    with_settings(
        pipeline.get_editor_property("common_meshes_properties"),
        use_full_precision_u_vs=True,
        recompute_normals=False,
        vertex_color_import_option=unreal.InterchangeVertexColorImportOption.IVCIO_REPLACE,
    )
    stack = unreal.InterchangePipelineStackOverride()
    stack.add_pipeline(pipeline)
    return import_file(file, unreal.SkeletalMesh if IS_SKELETAL else unreal.StaticMesh, stack)


def add_lod(mesh: Any, lod: int, file: Path) -> None:
    if IS_SKELETAL:
        added = unreal.SkeletalMeshEditorSubsystem.import_lod(mesh, lod, str(file))
    else:
        source = import_combined(file)
        added = mesh_editor().set_lod_from_static_mesh(mesh, lod, source, 0, True)
        unreal.EditorAssetLibrary.delete_loaded_asset(source)
    if added < 0:
        unreal.log_error(f"{mesh.get_name()}: LOD {lod} could not be added. The Output Log says why")


def import_mesh() -> Any:
    glb = Glb(FOLDER / BAKE["mesh"])
    if len(glb.levels) == 1 and not glb.colliders:
        return import_combined(FOLDER / BAKE["mesh"])
    with tempfile.TemporaryDirectory() as folder:
        mesh = import_combined(glb.write_level(0, Path(folder, BAKE["mesh"])))
        for lod in range(1, len(glb.levels)):
            add_lod(mesh, lod, glb.write_level(lod, Path(folder, f"{BAKE['name']}_level_{lod}.glb")))
    return mesh


def mesh_editor() -> Any:
    return unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem)


def guard_baked_channels(mesh: Any) -> None:
    """It must come last: any change to a mesh builds it again, and a lightmap is unwrapped at each build."""
    editor = mesh_editor()
    with_settings(mesh, light_map_coordinate_index=0)
    for lod in range(editor.get_lod_count(mesh)):
        settings = with_settings(
            editor.get_lod_build_settings(mesh, lod),
            use_full_precision_u_vs=True,
            dst_lightmap_index=max(editor.get_num_uv_channels(mesh, 0), 1 + max(DATA_UV_SETS, default=0)),
            generate_lightmap_u_vs=False,
        )
        editor.set_lod_build_settings(mesh, lod, settings)


def report_lightmaps(mesh: Any) -> None:
    editor, is_sound = mesh_editor(), True
    for lod in range(editor.get_lod_count(mesh)):
        settings = editor.get_lod_build_settings(mesh, lod)
        channel = settings.get_editor_property("dst_lightmap_index")
        if settings.get_editor_property("generate_lightmap_u_vs") and channel in DATA_UV_SETS:
            is_sound = False
            unreal.log_error(
                f"{mesh.get_name()}, LOD {lod}: its lightmap overwrites the baked UV channel {channel}. "
                "Turn off Generate Lightmap UVs in its Build Settings, or raise Destination Lightmap Index"
            )
    if is_sound:
        unreal.log(f"{mesh.get_name()}: no LOD's lightmap overwrites a baked channel.")


class Graph:
    """A material or a material function, made afresh but for the outputs that materials are joined to."""

    def __init__(self, name: str, kind: type, factory: Any, textures: dict[str, Any]) -> None:
        self.is_function, self.textures = kind is unreal.MaterialFunction, textures
        if not unreal.EditorAssetLibrary.does_asset_exist(f"{PLACE}/{name}"):
            unreal.AssetToolsHelpers.get_asset_tools().create_asset(name, PLACE, kind, factory)
        self.asset = unreal.EditorAssetLibrary.load_asset(f"{PLACE}/{name}")
        nodes = [
            node
            for node in unreal.ObjectIterator(unreal.MaterialExpression)
            if node.get_outer() == self.asset
        ]
        self.outputs = [node for node in nodes if isinstance(node, unreal.MaterialExpressionFunctionOutput)]
        delete = (
            EDITING.delete_material_expression_in_function
            if self.is_function
            else EDITING.delete_material_expression
        )
        for node in nodes:
            if node not in self.outputs:
                delete(self.asset, node)

    def node(self, kind: type, **values: Any) -> Any:
        make = (
            EDITING.create_material_expression_in_function
            if self.is_function
            else EDITING.create_material_expression
        )
        return with_settings(make(self.asset, kind), **values)

    def fed(self, node: Any, source: Any, pin: str = "", output: str = "") -> Any:
        if not EDITING.connect_material_expressions(source, output, node, pin):
            raise RuntimeError(
                f"{self.asset.get_name()}: the input {pin!r} of {node.get_name()} could not be joined"
            )
        return node

    def vector(self, name: str, *value: float) -> Any:
        default = unreal.LinearColor(*value, 0.0)
        return self.node(unreal.MaterialExpressionVectorParameter, parameter_name=name, default_value=default)

    def turned(self, source: Any, to_world: bool) -> Any:
        origins, ends = unreal.MaterialVectorCoordTransformSource, unreal.MaterialVectorCoordTransform
        node = self.node(
            unreal.MaterialExpressionTransform,
            transform_source_type=origins.TRANSFORMSOURCE_INSTANCE
            if to_world
            else origins.TRANSFORMSOURCE_WORLD,
            transform_type=ends.TRANSFORM_WORLD if to_world else ends.TRANSFORM_INSTANCE,
        )
        return self.fed(node, source)

    def source_of(self, name: str) -> Any:
        plain = {
            "position": unreal.MaterialExpressionPreSkinnedPosition,
            "colour": unreal.MaterialExpressionVertexColor,
            "time": unreal.MaterialExpressionTime,
            "object_position": unreal.MaterialExpressionObjectPositionWS,
        }
        scalars = {"blend_time": ("BlendTime", 1.0), "undo_gamma": ("UndoGamma", 0.0)}
        if name in plain:
            return self.node(plain[name])
        if name in scalars:
            label, default = scalars[name]
            return self.node(
                unreal.MaterialExpressionScalarParameter, parameter_name=label, default_value=default
            )
        if name in ("lookup", "leaf"):
            channel = LEAF_UV_SET if name == "leaf" else max(BAKE["baked_uv_sets"], default=0)
            return self.node(unreal.MaterialExpressionTextureCoordinate, coordinate_index=channel)
        if name == "wind_velocity":
            return self.turned(self.vector("WindVelocity", *BAKE["wind_velocity"]), to_world=False)
        if name in self.textures:
            return self.node(
                unreal.MaterialExpressionTextureObjectParameter,
                parameter_name=name,
                texture=self.textures[name],
                sampler_type=unreal.MaterialSamplerType.SAMPLERTYPE_LINEAR_COLOR,
            )
        terms = self.vector(name, 0.0, 0.0, 0.0)
        return self.fed(
            self.fed(self.node(unreal.MaterialExpressionAppendVector), terms, "A"), terms, "B", "A"
        )

    def custom(self, file: str) -> Any:
        """The first line of its code lists its inputs."""
        code = (FOLDER / file).read_text(encoding="utf-8")
        names = code.splitlines()[0].split()[2:]
        node = self.node(
            unreal.MaterialExpressionCustom,
            code=code,
            description="Bough",
            output_type=unreal.CustomMaterialOutputType.CMOT_FLOAT3,
            inputs=[with_settings(unreal.CustomInput(), input_name=name) for name in names],
        )
        for name in names:
            self.fed(node, self.source_of(name), name)
        return node


def make_wind_function(textures: dict[str, Any]) -> Any:
    graph = Graph(
        f"MF_{BAKE['name']}_Wind", unreal.MaterialFunction, unreal.MaterialFunctionFactoryNew(), textures
    )
    offset = graph.turned(graph.custom("unreal_offset_node.txt"), to_world=True)
    # After the function has been edited, the editor may hold a stale copy of its output too.
    for output in graph.outputs or [
        graph.node(unreal.MaterialExpressionFunctionOutput, output_name="WorldPositionOffset")
    ]:
        graph.fed(output, offset)
    EDITING.layout_material_function_expressions(graph.asset)
    EDITING.update_material_function(graph.asset)
    return with_settings(graph.asset, expose_to_library=True)


def make_debug_material(wind: Any, textures: dict[str, Any]) -> Any:
    """It moves, with one flat colour for each pivot."""
    graph = Graph(f"M_{BAKE['name']}_Pivots", unreal.Material, unreal.MaterialFactoryNew(), textures)
    with_settings(graph.asset, two_sided=True, tangent_space_normal=False)
    call = graph.node(unreal.MaterialExpressionMaterialFunctionCall)
    call.set_material_function(wind)
    if hasattr(unreal.MaterialProperty, "MP_WORLD_POSITION_OFFSET"):
        EDITING.connect_material_property(call, "", unreal.MaterialProperty.MP_WORLD_POSITION_OFFSET)
    else:
        unreal.log_warning(
            f"This Unreal hides World Position Offset from Python. In M_{BAKE['name']}_Pivots, "
            "join the wind function to that pin by hand"
        )
    colours = graph.custom("unreal_pivot_node.txt")
    EDITING.connect_material_property(colours, "", unreal.MaterialProperty.MP_BASE_COLOR)
    normal = graph.node(unreal.MaterialExpressionVertexNormalWS)
    EDITING.connect_material_property(normal, "", unreal.MaterialProperty.MP_NORMAL)
    EDITING.layout_material_expressions(graph.asset)
    EDITING.recompile_material(graph.asset)
    return graph.asset


def import_bake() -> None:
    textures = {sampler: import_texture(sampler, name) for sampler, name in BAKE["textures"].items()}
    mesh = import_mesh()
    if IS_SKELETAL:
        # Its bones move it, but for its leaves and twigs. It has no lightmap.
        if DATA_UV_SETS:
            make_wind_function(textures)
    else:
        # Whatever becomes of the materials, the mesh is left sound.
        try:
            make_debug_material(make_wind_function(textures), textures)
        finally:
            guard_baked_channels(mesh)
            report_lightmaps(mesh)
    unreal.EditorAssetLibrary.save_directory(PLACE)
    unreal.log(f"The bake is in {PLACE}. HOWTO.md says what to do next.")


def check_meshes() -> None:
    assets = [
        unreal.EditorAssetLibrary.load_asset(path) for path in unreal.EditorAssetLibrary.list_assets(PLACE)
    ]
    meshes = [asset for asset in assets if isinstance(asset, unreal.StaticMesh)]
    if not meshes:
        unreal.log_warning(f"There is no static mesh in {PLACE} to check.")
    for mesh in meshes:
        report_lightmaps(mesh)


if __name__ == "__main__":
    check_meshes() if "check" in sys.argv[1:] else import_bake()
