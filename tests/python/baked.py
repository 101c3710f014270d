"""Reads a bake's files, and moves its vertices, with none of Bough's code. In Unreal's axes and cm."""

import json
import struct

import numpy as np
import OpenEXR
from mesh_files import Gltf, Part
from PIL import Image
from scipy.spatial.transform import Rotation

UNREAL = np.array([100, -100, 100])  # times metres with z up


def read_exr(path):
    return OpenEXR.File(str(path)).channels()["RGBA"].pixels.copy()


def write_exr(path, pixels, compression=OpenEXR.ZIP_COMPRESSION):
    header = {"compression": compression, "type": OpenEXR.scanlineimage}
    OpenEXR.File(header, {"RGBA": np.ascontiguousarray(pixels)}).write(str(path))


def purpose_of(node):
    return node.get("extras", {}).get("bough", {}).get("purpose", "plant")


class Glb:
    """Its primitives are those of the objects that move, of every level of detail."""

    def __init__(self, path):
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.data = json.loads(data[20 : 20 + length]), data[28 + length :]
        owned = [
            (node, primitive)
            for node in self.json["nodes"]
            if "mesh" in node and purpose_of(node) not in ("collision", "ground")
            for primitive in self.json["meshes"][node["mesh"]]["primitives"]
        ]
        self.owners, self.primitives = map(list, zip(*owned, strict=True))

    @property
    def objects(self):
        """The name of each vertex's."""
        counts = [self.json["accessors"][one["attributes"]["POSITION"]]["count"] for one in self.primitives]
        return np.repeat([node.get("name", "") for node in self.owners], counts)

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.data[view.get("byteOffset", 0) :][: view["byteLength"]]

    def accessor(self, index):
        accessor = self.json["accessors"][index]
        kind = {5126: "f4", 5125: "u4", 5123: "u2"}[accessor["componentType"]]
        return np.frombuffer(self.view(accessor["bufferView"]), kind).reshape(accessor["count"], -1)

    def __getitem__(self, name):
        return np.vstack([self.accessor(primitive["attributes"][name]) for primitive in self.primitives])

    @property
    def places(self):
        return 100 * self["POSITION"][:, [0, 2, 1]].astype(float)

    @property
    def triangles(self):
        firsts = np.cumsum(
            [0, *(len(self.accessor(one["attributes"]["POSITION"])) for one in self.primitives)]
        )
        return np.vstack(
            [
                self.accessor(one["indices"]).reshape(-1, 3) + firsts[n]
                for n, one in enumerate(self.primitives)
            ]
        )

    def save_with(self, path, **changed):
        """As another program would write it again, with other UVs or colours."""
        file = Gltf()
        attributes = {
            name: self[name] for name in self.primitives[0]["attributes"] if name[0] in "TC"
        } | changed
        attributes = {name: file.accessor(rows) for name, rows in attributes.items() if rows is not None}
        file.node("plant", Part(self.places / UNREAL, self.triangles), attributes=attributes)
        path.write_bytes(file.binary())


class Baked:
    def __init__(self, folder):
        self.folder, self.facts = folder, json.loads((folder / "bake.json").read_text())
        self.mesh = Glb(folder / self.facts["mesh"])

    def file(self, sampler):
        return self.folder / self.facts["textures"][sampler]

    def texture(self, sampler):
        file = self.file(sampler)
        return read_exr(file) if file.suffix == ".exr" else np.array(Image.open(file).convert("RGBA"))

    def numbers(self, width=1024, height=1024):
        return (self.mesh["TEXCOORD_1"] * [width, height]).astype(int) @ [1, width]

    def elements(self):
        """Of Pivot Painter: each vertex's texel, and each texel's parent and pivot."""
        image = self.texture("pivot_texture")
        texels = image.reshape(-1, 4)
        parents = texels[:, 3].view(np.uint16).astype(int) - 1024
        return self.numbers(image.shape[1], image.shape[0]), parents, texels[:, :3].astype(float)

    def painter_offsets(self, places, elements, time):
        """By Unreal's shader, with the material's values under Unreal's names."""
        _, parents, pivots = self.elements()
        axes, noise, material = (
            self.texture("axis_texture").reshape(-1, 4) / 255,
            self.texture("noise_texture"),
            self.facts["material"],
        )
        wind = unit(np.array(self.facts["wind_velocity"], float))
        chain = [elements]
        for _ in range(3):
            chain.append(parents[chain[-1]])
        depth = (np.diff(chain, axis=0) != 0).sum(axis=0)
        offsets = np.zeros_like(places)
        for k in range(1, 5):
            own = np.take_along_axis(np.array(chain), np.maximum(depth - k + 1, 0)[None], 0)[0]
            pivot, along, extent = pivots[own], unit(2 * axes[own, :3] - 1), 2048 * axes[own, 3]
            scale = material["Local Wind 4 Speed" if k == 4 else f"Local Wind Scale {k}"]
            drift = time * np.array([material["Wind Speed"] * scale, material["Wind Horizontal Speed "]])
            tips = (pivot + extent[:, None] * along) @ np.c_[wind, np.cross([0, 0, 1], wind)]
            place = drift + tips / material["Wind Gust World Scale"]
            jitter = bilinear(noise, place / material[f"Wind {k} Random Rotation Change Rate"])[:, :3] - 0.5
            droop = np.maximum(along @ wind, 0)[:, None] ** 5 * [0, 0, -0.2]
            axis = unit(
                np.cross(along, wind + droop) + material[f"Wind {k} Random Rotation Influence"] * jitter
            )
            shelter = along @ wind + material[f"Wind {k} Shelter Dot Product Bias "]
            gust = (
                material["Wind Angle offset 2" if k == 2 else f"Wind Angle Offset {k}"]
                + bilinear(noise, place)[:, 3]
            )
            turns = (
                material[f"Max Rotation {k}"]
                * gust
                * shelter
                * material[f"Wind {k} Shelter Dot Product Modulation "]
            )
            arm = places - pivot
            ramp = np.clip(
                (arm * along).sum(axis=1) / (material[f"Dampening Radius Multiplier {k}"] * extent), 0, 1
            )
            turn = Rotation.from_rotvec(axis * (2 * np.pi * turns * ramp * (depth >= k - 1))[:, None])
            offsets += turn.apply(arm) - arm
        return offsets

    def vat_offsets(self, places, pieces, frame):
        shifts, turns = (
            self.texture(name).astype(float)[:, pieces] for name in ("offset_texture", "rotation_texture")
        )
        arms = places - shifts[-1, :, :3]
        return shifts[frame, :, :3] + Rotation.from_quat(turns[frame]).apply(arms) - arms

    def bones(self, frame=None):
        """The matrix of each in a frame or at rest, as glTF's specification has it."""
        mesh = self.mesh
        (skin,), (animation,), nodes = mesh.json["skins"], mesh.json["animations"], mesh.json["nodes"]
        turns = {
            one["target"]["node"]: animation["samplers"][one["sampler"]]["output"]
            for one in animation["channels"]
        }
        world, pending = {}, [(skin["skeleton"], np.eye(4))]
        for node, above in pending:
            local = np.eye(4)
            rest = nodes[node].get("rotation", [0, 0, 0, 1])
            turn = rest if frame is None else mesh.accessor(turns[node])[frame].astype(float)
            local[:3, :3] = Rotation.from_quat(turn).as_matrix()
            local[:3, 3] = nodes[node].get("translation", 0)
            world[node] = above @ local
            pending += [(child, world[node]) for child in nodes[node].get("children", [])]
        return np.array([world[node] for node in skin["joints"]])

    def skinned_offsets(self, frame):
        mesh = self.mesh
        (skin,) = mesh.json["skins"]
        binds = mesh.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        joints = self.bones(frame) @ binds
        places = np.c_[mesh["POSITION"], np.ones(len(mesh.places))]
        moved = np.einsum("vk,vkij,vj->vi", mesh["WEIGHTS_0"], joints[mesh["JOINTS_0"]], places)
        return 100 * moved[:, [0, 2, 1]] - mesh.places


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def bilinear(image, places):
    texels = places * len(image) - 0.5
    (columns, rows), (across, down) = np.floor(texels).astype(int).T, (texels % 1).T[..., None]

    def line(row):
        pair = [image[row % len(image), (columns + n) % len(image)] / 255 for n in (0, 1)]
        return (1 - across) * pair[0] + across * pair[1]

    return (1 - down) * line(rows) + down * line(rows + 1)


def rms(vectors):
    return np.sqrt(np.mean(np.sum(np.square(vectors), axis=-1)))
