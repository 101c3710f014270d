"""Plants of known shape, in metres with z up, and writers of the formats that artists save them in."""

import base64
import json
import struct
from dataclasses import dataclass

import numpy as np

SIDES = 12
# The radius of a circle with the area of a tube's polygon, over the polygon's.
POLYGON = np.sqrt(SIDES * np.sin(2 * np.pi / SIDES) / (2 * np.pi))
TO_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # for row vectors


@dataclass
class Part:
    points: np.ndarray
    triangles: np.ndarray
    material: str = "plain"

    def moved(self, offset):
        return Part(self.points + offset, self.triangles, self.material)


def tube(path, radii, caps=(True, True), material="plain", sides=SIDES):
    """Rings about a path that lies in one vertical plane."""
    path = np.asarray(path, float)
    along = np.gradient(path, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(path[-1] - path[0], [0, 0, 1])
    across = across / np.linalg.norm(across) if across.any() else np.array([0.0, 1, 0])
    turn = 2 * np.pi * np.arange(sides)[:, None] / sides
    rings = np.cos(turn) * across + np.sin(turn) * np.cross(along, across)[:, None]
    points = path[:, None] + np.broadcast_to(radii, len(path))[:, None, None] * rings
    a = np.arange(sides * (len(path) - 1))
    b = a - a % sides + (a + 1) % sides
    triangles = [np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]]
    fan = np.c_[np.zeros(sides - 2, int), 1 : sides - 1, 2:sides]
    triangles += [fan[:, ::-1]] * caps[0] + [fan + len(a)] * caps[1]
    return Part(points.reshape(-1, 3), np.vstack(triangles), material)


def card(stalk, along, across, material="plain"):
    """A rectangle with the middle of one side at `stalk`."""
    corners = np.array([[0, -0.5], [1, -0.5], [1, 0.5], [0, 0.5]]) @ np.array([along, across], float)
    return Part(stalk + corners, np.array([[0, 1, 2], [0, 2, 3]]), material)


def ball(centre, radius):
    angle = np.linspace(0.05, np.pi - 0.05, 12)
    return tube(np.outer(-radius * np.cos(angle), [0, 0, 1]) + centre, radius * np.sin(angle))


def voxels(cells, size):
    """The skin of some cubes, as one welded piece."""
    cells = set(cells)
    points = []
    for cell in sorted(cells):
        for axis in range(3):
            normal, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
            for sign in (-1, 1):
                if tuple(cell + sign * normal) not in cells:
                    points += [cell + (sign * normal + c) / 2 for c in (-u - v, u - v, u + v, v - u)][::sign]
    first = np.arange(0, len(points), 4)[:, None]
    return Part(size * np.array(points), np.vstack([np.add(first, [0, 1, 2]), np.add(first, [0, 2, 3])]))


def joined(parts):
    """As one object, of the first's material."""
    firsts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    triangles = [part.triangles + first for part, first in zip(parts, firsts, strict=True)]
    return Part(np.vstack([part.points for part in parts]), np.vstack(triangles), parts[0].material)


def area_of(part):
    a, b, c = part.points[part.triangles].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def obj(parts, turn=TO_Y_UP, scale=1):
    lines, count = [], 1
    for part in parts:
        lines += [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in (scale * part.points @ turn).tolist()]
        lines += [f"usemtl {part.material}"]
        lines += [f"f {a} {b} {c}" for a, b, c in (part.triangles + count).tolist()]
        count += len(part.points)
    return "\n".join(lines) + "\n"


def ply_mesh(parts, encoding="ascii"):
    whole = joined(parts)
    points, faces = whole.points, whole.triangles
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\n"
        + "".join(f"property double {axis}\n" for axis in "xyz")
        + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()
    if encoding == "ascii":
        rows = [*points.tolist(), *([3, *face] for face in faces.tolist())]
        return header + "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
    order = "<" if "little" in encoding else ">"
    lists = b"".join(b"\3" + face.astype(order + "i4").tobytes() for face in faces)
    return header + points.astype(order + "f8").tobytes() + lists


class Gltf:
    def __init__(self):
        self.data = b""
        lists = ["nodes", "meshes", "materials", "accessors", "bufferViews"]
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.json |= {name: [] for name in lists}

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data):
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def accessor(self, rows, dtype="f4"):
        rows = np.asarray(rows, dtype)
        accessor = {
            "bufferView": self.view(rows.tobytes()),
            "componentType": {"f4": 5126, "u4": 5125, "u2": 5123, "u1": 5121}[dtype],
            "count": len(rows),
            "type": {1: "SCALAR", 16: "MAT4"}.get(rows[0].size, f"VEC{rows[0].size}"),
        }
        return self.add("accessors", accessor)

    def node(self, name, part=None, parent=None, attributes=None, **fields):
        if part is not None:
            primitive = {
                "attributes": {"POSITION": self.accessor(part.points @ TO_Y_UP), **(attributes or {})},
                "indices": self.accessor(part.triangles.ravel(), "u4"),
                "material": self.add("materials", {"name": part.material}),
            }
            fields["mesh"] = self.add("meshes", {"primitives": [primitive]})
        index = self.add("nodes", {"name": name, **fields})
        if parent is None:
            self.json["scenes"][0]["nodes"].append(index)
        else:
            self.json["nodes"][parent].setdefault("children", []).append(index)
        return index

    def skinned(self, part, bones, bone_of_point):
        """Each bone is a name, the index of its parent or None, and its head."""
        heads = np.array([head for _, _, head in bones], float) @ TO_Y_UP
        joints, inverses = [], []
        for (name, parent, _), head in zip(bones, heads, strict=True):
            above, origin = (None, 0) if parent is None else (joints[parent], heads[parent])
            joints.append(self.node(name, parent=above, translation=(head - origin).tolist()))
            inverses.append([*np.eye(4)[:3].ravel(), *-head, 1])
        skin = self.add("skins", {"joints": joints, "inverseBindMatrices": self.accessor(inverses)})
        first = np.tile([1, 0, 0, 0], (len(part.points), 1))
        attributes = {
            "JOINTS_0": self.accessor(first * np.c_[bone_of_point], "u2"),
            "WEIGHTS_0": self.accessor(first),
        }
        self.node("skin", part, attributes=attributes, skin=skin)

    def text(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps(self.json | {"buffers": [{"byteLength": len(self.data), "uri": uri}]})

    def binary(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def fbx(part, centimetres=1.0, z_up=False):
    """As ASCII, in a unit of so many centimetres."""
    points = (part.points if z_up else part.points @ TO_Y_UP) * 100 / centimetres
    corners = part.triangles * [1, 1, -1] - [0, 0, 1]

    def array(values):
        return f"*{values.size} {{\n a: {','.join(map(str, values.ravel().tolist()))}\n}}"

    return f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{
 FBXVersion: 7400
}}
GlobalSettings: {{
 Properties70: {{
  P: "UpAxis", "int", "Integer", "",{2 if z_up else 1}
  P: "UpAxisSign", "int", "Integer", "",1
  P: "UnitScaleFactor", "double", "Number", "",{centimetres}
 }}
}}
Objects: {{
 Geometry: 1, "Geometry::plant", "Mesh" {{
  Vertices: {array(points.round(6))}
  PolygonVertexIndex: {array(corners)}
 }}
 Model: 2, "Model::plant", "Mesh" {{
  Version: 232
 }}
}}
Connections: {{
 C: "OO",2,0
 C: "OO",1,2
}}
"""


def speed_tree(with_bones=True):
    """A trunk of 4 m in two bones, a limb of 2 m along x in one, and a leaf of 0.25 m2 at the limb's end."""

    def columns(**lists):
        return "".join(f"<{name}>{' '.join(map(str, row))} </{name}>\n" for name, row in lists.items())

    def positions(points):
        return columns(**dict(zip("XYZ", points.T.round(6), strict=True)))

    def limb(number, height, part, bones):
        corners = part.triangles.ravel()
        return f"""<Object ID="{number}" ParentID="{number - 1}" AbsX="0" AbsY="0" AbsZ="{height}">
<Points Count="{len(bones)}">\n{positions(part.points)}</Points>
<Vertices Count="{len(bones)}">\n{columns(BoneID=bones)}</Vertices>
<Triangles Material="1" Count="{len(part.triangles)}">
{columns(PointIndices=corners, VertexIndices=corners)}</Triangles>\n</Object>\n"""

    def bone(number, parent, radius, start, end):
        ends = zip([end + axis for end in ("Start", "End") for axis in "XYZ"], [*start, *end], strict=True)
        places = " ".join(f'{name}="{value}"' for name, value in ends)
        return f'<Bone ID="{number}" ParentID="{parent}" Radius="{radius}" {places} />\n'

    leaf = card([0, 0, 0], [0, 1, 0], [1, 0, 0])
    placed = columns(X=[2], Y=[0], Z=[3], Scale=[0.5], MeshID=[7], BoneID=[5])
    turned = columns(RotAxisX=[0], RotAxisY=[0], RotAxisZ=[1], RotAngle=[-90])
    bones = bone(5, 1, 0.04, [0, 0, 3], [2, 0, 3]) + bone(0, -1, 0.1, [0, 0, 0], [0, 0, 2])
    bones += bone(1, 0, 0.08, [0, 0, 2], [0, 0, 4])
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<SpeedTreeRaw VersionMajor="10" VersionMinor="0">
<Materials><Material ID="1" Name="Bark" /><Material ID="2" Name="Spray" TwoSided="1">
<Map Name="Color" File="spray.png" /></Material></Materials>
<Meshes><Mesh ID="7"><LOD Level="0"><Vertices Count="4">\n{positions(leaf.points)}</Vertices>
{columns(TriangleIndices=leaf.triangles.ravel())}</LOD></Mesh></Meshes>
<Objects Count="4">\n<Object ID="0" />
{limb(1, 0, tube([[0, 0, 0], [0, 0, 2], [0, 0, 4]], 0.1), np.repeat([0, 0, 1], SIDES))}
{limb(2, 3, tube([[0, 0, 0], [2, 0, 0]], 0.04), np.repeat([1, 5], SIDES))}
<Object ID="3" ParentID="2"><LeafReferences Material="2" Count="1">\n{placed}{turned}</LeafReferences>
</Object></Objects>
<Bones>\n{bones if with_bones else ""}</Bones>
</SpeedTreeRaw>
"""
