// What a game would do once a frame for each kind of bake. Each gives advance(dt), and words for what it is.

const pushedWind = (air, hand) => air.weather.clone().add(hand.wind).add(air.blastWind());

function byShader(plant, air, hand) {
  return {
    movedBy: 'Moved by the shader in this folder.',
    pushedBy: 'A push or a blast is added to the wind. This kind keeps no state, so it does not swing back.',
    advance: () => plant.setWind(air.time, pushedWind(air, hand)),
  };
}

// For a bake that bends only one way. It returns the wind's speed.
function turnToTheWind(plant, air, hand) {
  const wind = pushedWind(air, hand);
  plant.group.rotation.z = air.heading - air.bakedHeading;
  plant.setWind(air.time, wind);
  return wind.length();
}

const ONE_WAY = 'This kind bends only one way, so the heading turns the whole plant. A push or a blast adds to the wind.';

function byOneWayShader(plant, air, hand) {
  return {...byShader(plant, air, hand), pushedBy: ONE_WAY, advance: () => turnToTheWind(plant, air, hand)};
}

function byBlendingTwoMeshes(plant, air, hand) {
  const whole = air.bakedSpeed || 8;
  return {
    movedBy: 'Blended between its two meshes by the shader in this folder.',
    pushedBy: `It knows of no wind, so this page sets its BlendTime by the speed, up to 1 at ${whole.toFixed(1)} m/s. ` +
              'A push or a blast adds to that speed.',
    advance: () => plant.uniforms.blend_time.value = Math.min(pushedWind(air, hand).length() / whole, 1),
  };
}

function byClip(plant, air, hand) {
  const {parents, rate} = bake.armature;
  const keys = arrayAt(bake.armature.turns, Float32Array);
  const frames = keys.length / 4 / parents.length;
  const key = (frame, bone) => new THREE.Vector4().fromArray(keys, 4 * (frame % frames * parents.length + bone));
  return {
    movedBy: 'Moved by the animation of its bones.',
    pushedBy: `Its clip is of ${air.bakedSpeed.toFixed(1)} m/s. At any other speed this page only scales the angles. ${ONE_WAY}`,
    advance() {
      const scale = Math.min(turnToTheWind(plant, air, hand) / (air.bakedSpeed || 1), 3);
      const frame = Math.floor(air.time * rate);
      plant.bones.forEach((bone, n) => {
        const {x, y, z, w} = key(frame, n).lerp(key(frame + 1, n), air.time * rate - frame);
        bone.quaternion.set(scale * x, scale * y, scale * z, w).normalize();
        bone.position.copy(plant.pivots[n]);
        const parent = plant.bones[parents[n]];
        if (parent) bone.position.sub(plant.pivots[parents[n]]).applyQuaternion(parent.quaternion).add(parent.position);
      });
    },
  };
}

async function byFilters(plant, air, hand) {
  const code = await startWebAssembly();
  const filters = arrayAt(bake.model, Float32Array);
  code.floats(code.room_for_filters(filters.length), filters.length).set(filters);
  const count = code.start();
  const probes = vectorsIn(code.floats(code.probes(), 3 * count)).map(probe => mirrored(probe).divideScalar(100));
  let pushed = new Vector3();
  return {
    movedBy: 'Moved by bough_modal.h, as WebAssembly, and the shader in this folder.',
    pushedBy: 'A push is a gust about the place that you hold, and a blast is one all over. This kind takes no forces.',
    hasGusts: true,
    advance(dt) {
      if (hand.held) pushed = hand.held.rest;
      const winds = code.floats(code.winds(), 3 * count);
      probes.forEach((probe, n) => {
        const nearness = Math.exp(-4 * probe.distanceToSquared(pushed) / hand.stage.size ** 2);
        mirrored(air.windAt(probe).addScaledVector(hand.wind, nearness).add(air.blastWind())).toArray(winds, 3 * n);
      });
      const terms = plant.uniforms.shape_terms.value;
      terms.set(code.floats(code.advance(dt, ...mirrored(air.weather).toArray()), terms.length));
      plant.setWind(air.time, pushedWind(air, hand));
    },
  };
}

async function byRuntime(plant, air, hand) {
  const code = await startWebAssembly();
  const model = arrayAt(bake.model);
  const address = code.room_for_model(model.length / 4);
  new Uint8Array(code.memory.buffer).set(model, address);
  const yUp = ({x, y, z}) => [x, z, -y];
  if (code.start(...yUp(air.weather)) !== 0) throw new Error('The runtime refuses its data.');
  const {width, height} = bake.shader.textures.bend_texture;
  const bends = new THREE.DataTexture(new Float32Array(4 * width * height), width, height, THREE.RGBAFormat, THREE.FloatType);
  plant.uniforms.bend_texture.value = bends;
  const {size, centre} = hand.stage;
  return {
    movedBy: 'Moved by bough_runtime.h, as WebAssembly. Its shader adds the twigs and leaves.',
    pushedBy: 'A drag is a force on the bone that you hold, and a blast is a burst of air from the left. Let go, and it swings back.',
    hasGusts: true,
    advance(dt) {
      if (hand.held) code.pull(hand.held.bone, ...yUp(hand.target.clone().sub(hand.start)));
      const source = centre.clone().addScaledVector(air.blast.direction, -0.6 * size);
      code.blast(...yUp(source), 2 * size, 1.5 * air.blastWind().length());
      const pose = code.floats(code.advance(dt, ...yUp(air.weather), air.intensity), 10 * plant.bones.length);
      plant.bones.forEach((bone, n) => {
        const [turnX, turnY, turnZ, turnW, x, y, z, ...bend] = pose.subarray(10 * n, 10 * n + 10);
        bone.quaternion.set(turnX, -turnZ, turnY, turnW);
        bone.position.set(x, -z, y);
        bends.image.data.set(bend, 4 * n);
      });
      bends.needsUpdate = true;
      plant.setWind(air.time, air.weather.clone().add(air.blastWind()));
    },
  };
}

const MOTIONS = {
  'pivot-painter': byShader,
  grass: byShader,
  morph: bake.shader?.textures.gale_texture ? byOneWayShader : byBlendingTwoMeshes,
  modal: byFilters,
  vat: byOneWayShader,
  skeleton: byClip,
  articulated: byRuntime,
};
