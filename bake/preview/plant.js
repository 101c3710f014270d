// A plant in three.js's own materials, whose vertices a shader of Bough's moves.

const WRAPPINGS = {33071: THREE.ClampToEdgeWrapping, 33648: THREE.MirroredRepeatWrapping};

function textureOf(map, images, encoding) {
  if (!map || !images.get(map.block)) return null;
  const texture = new THREE.Texture(images.get(map.block));
  const {offset = [0, 0], scale = [1, 1], rotation = 0} = map.transform;
  texture.offset.fromArray(offset);
  texture.repeat.fromArray(scale);
  const [wrapS, wrapT] = [map.sampler.wrapS, map.sampler.wrapT].map(way => WRAPPINGS[way] ?? THREE.RepeatWrapping);
  return Object.assign(texture, {rotation, wrapS, wrapT, encoding, flipY: false, anisotropy: 8, needsUpdate: true});
}

// What the two plants share.
async function loadParts() {
  const maps = bake.parts.flatMap(({material}) => Object.values(material.maps));
  const images = new Map();
  for (const block of new Set(maps.map(map => map.block))) images.set(block, await imageAt(block));
  return bake.parts.map(part => {
    const {colour, cutoff, is_two_sided, roughness, maps} = part.material;
    const cutOut = {map: textureOf(maps.base_colour, images, THREE.sRGBEncoding), alphaTest: cutoff};
    const looks = {
      color: new THREE.Color(...colour),
      vertexColors: 'color' in part.attributes ? THREE.VertexColors : THREE.NoColors,
      side: is_two_sided ? THREE.DoubleSide : THREE.FrontSide,
      normalMap: textureOf(maps.normal, images, THREE.LinearEncoding),
      normalScale: new Vector2(1, -1),
      roughness: Math.max(roughness, 0.6),
      metalness: 0,
    };
    return {geometry: geometryOf(part), moves: part.moves, cutOut, looks};
  });
}

// It works in Unreal's axes and centimetres. Bones, if there are any, move the vertex afterwards.
function vertexCode({glsl, lookup, has_leaves, has_fronds}) {
  return `
    attribute vec2 ${lookup};
    attribute vec2 leaf_lookup;
    attribute vec3 baked_colour;
    ${glsl}
    vec3 move_vertex(inout vec3 facing) {
      const vec3 mirror = vec3(1.0, -1.0, 1.0);
      vec3 place = 100.0 * mirror * position;
      facing *= mirror;
      ${has_leaves ? 'place += plant_flutter(place, leaf_lookup, facing);' : ''}
      place += ${has_fronds ? `plant_frond_offset(place, ${lookup}, baked_colour, leaf_lookup, facing)`
                            : `plant_offset(place, ${lookup}, baked_colour, facing)`};
      facing *= mirror;
      return 0.01 * mirror * place;
    }
    void main() {
      vec3 objectNormal = normal;
      vec3 transformed = move_vertex(objectNormal);`;
}

class Plant {
  constructor(parts, shader, pivots = []) {
    this.group = new THREE.Group();
    this.shader = shader;
    this.uniforms = {
      time: {value: 0},
      wind_velocity: {value: new Vector3()},
      blend_time: {value: 1},
      shape_terms: {value: new Float32Array(40)},
    };
    for (const [name, texture] of Object.entries(shader?.textures ?? {}))
      this.uniforms[name] = {value: dataTextureOf(texture)};

    // No bone is another's child, since each is placed in the plant's own axes.
    this.pivots = pivots;
    this.bones = pivots.map(() => new THREE.Bone());
    for (const bone of this.bones) this.group.add(bone);
    this.unbinds = pivots.map(({x, y, z}) => new Matrix4().makeTranslation(-x, -y, -z));
    this.skeleton = pivots.length > 0 ? new THREE.Skeleton(this.bones, this.unbinds) : null;
    this.geometries = parts.filter(part => part.moves).map(part => part.geometry);
    for (const part of parts) this.group.add(this.meshOf(part));
  }

  meshOf({geometry, moves, cutOut, looks}) {
    const skinning = moves && this.skeleton !== null;
    const material = new THREE.MeshStandardMaterial({...looks, ...cutOut, skinning});
    const mesh = new (skinning ? THREE.SkinnedMesh : THREE.Mesh)(geometry, material);
    if (skinning) mesh.bind(this.skeleton, new Matrix4());
    mesh.customDepthMaterial = new THREE.MeshDepthMaterial({depthPacking: THREE.RGBADepthPacking, ...cutOut, skinning});
    if (moves && this.shader) for (const own of [material, mesh.customDepthMaterial]) this.addShaderTo(own);
    return Object.assign(mesh, {castShadow: true, receiveShadow: true, frustumCulled: false});
  }

  addShaderTo(material) {
    // Without a definition of its own, three.js would give both plants one program.
    material.defines = {...material.defines, [this.shader.lookup.toUpperCase()]: ''};
    material.onBeforeCompile = program => {
      Object.assign(program.uniforms, this.uniforms);
      program.vertexShader = program.vertexShader.replace(/#include <begin(normal)?_vertex>/g, '')
                                 .replace('void main() {', () => vertexCode(this.shader));
    };
  }

  setWind(time, velocity) {
    this.uniforms.time.value = time;
    this.uniforms.wind_velocity.value = mirrored(velocity);
  }

  // Where a point of the plant at rest is now, as far as its bone tells.
  placeOf({rest, bone}) {
    if (!this.skeleton) return rest.clone().applyMatrix4(this.group.matrixWorld);
    return rest.clone().applyMatrix4(this.unbinds[bone]).applyMatrix4(this.bones[bone].matrixWorld);
  }

  // Points all over it, by which it can be taken hold of.
  handles() {
    const most = 6000;
    const corners = this.geometries.reduce((sum, {index}) => sum + index.count, 0);
    const between = Math.max(Math.floor(3 * most / corners), 1);
    const handles = [];
    for (const {index, attributes: {position, skinIndex}} of this.geometries) {
      for (let first = 0; first < index.count; first += 3 * Math.ceil(corners / 3 / most)) {
        const [a, b, c] = [0, 1, 2].map(n => new Vector3().fromBufferAttribute(position, index.array[first + n]));
        // A coarse mesh has wide faces, so each gets several, spread by the golden ratio.
        for (let n = 1; n <= between; ++n) {
          const rest = b.clone().lerp(c, n * 0.618034 % 1).lerp(a, 1 - Math.sqrt((n - 0.5) / between));
          handles.push({rest, bone: skinIndex?.getX(index.array[first])});
        }
      }
    }
    return handles;
  }
}
