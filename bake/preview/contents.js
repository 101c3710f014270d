// What bake/files/preview_page.cpp put in the page. Lengths are in metres, with z up.

const {Vector2, Vector3, Quaternion, Matrix4} = THREE;
const element = id => document.getElementById(id);
const bake = JSON.parse(element('bake').textContent);

// Between our axes and Unreal's, either way.
const mirrored = v => new Vector3(v.x, -v.y, v.z);

function arrayAt(block, Type = Uint8Array) {
  const letters = atob(element(`block${block}`).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < bytes.length; ++n) bytes[n] = letters.charCodeAt(n);
  return new Type(bytes.buffer);
}

function vectorsIn(numbers) {
  return Array.from({length: numbers.length / 3}, (_, n) => new Vector3().fromArray(numbers, 3 * n));
}

function geometryOf(part) {
  const geometry = new THREE.BufferGeometry();
  for (const [name, {block, type, width}] of Object.entries(part.attributes)) {
    const values = arrayAt(block, window[`${type}Array`]);
    geometry.setAttribute(name, new THREE.BufferAttribute(values, width, values.BYTES_PER_ELEMENT === 1));
  }
  geometry.setIndex(new THREE.BufferAttribute(arrayAt(part.triangles, Uint32Array), 1));
  geometry.computeBoundingBox();
  return geometry;
}

function dataTextureOf({block, width, height, is_half, is_filtered}) {
  const texture = new THREE.DataTexture(arrayAt(block, is_half ? Uint16Array : Uint8Array), width, height,
                                        THREE.RGBAFormat, is_half ? THREE.HalfFloatType : THREE.UnsignedByteType);
  if (is_filtered) {
    texture.minFilter = texture.magFilter = THREE.LinearFilter;
    texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  }
  return texture;
}

// Null if this browser cannot read it.
async function imageAt(block) {
  const image = new Image();
  image.src = URL.createObjectURL(new Blob([arrayAt(block)]));
  return image.decode().then(() => image, () => null);
}

async function startWebAssembly() {
  // Its library calls on the system only to print its last words.
  const system = new Proxy({}, {get: () => () => { throw new Error('Its WebAssembly ran out of memory.'); }});
  const {instance} = await WebAssembly.instantiate(arrayAt(bake.webassembly), {wasi_snapshot_preview1: system});
  instance.exports._initialize();
  // A view is made afresh for each use, since memory that grows is replaced.
  const floats = (address, count) => new Float32Array(instance.exports.memory.buffer, address, count);
  return {...instance.exports, floats};
}
