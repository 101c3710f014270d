// Sets the page up, and draws each frame.

function showFault(error) {
  element('fault').textContent = `The preview cannot run. ${error.message}`;
  element('fault').hidden = false;
}

async function play() {
  document.title = `${bake.name} · ${bake.kind}`;
  element('name').textContent = bake.name;
  THREE.Object3D.DefaultUp.set(0, 0, 1);
  const parts = await loadParts();
  const triangles = parts.reduce((sum, {geometry}) => sum + geometry.index.count / 3, 0);
  element('facts').textContent = `${bake.kind}, ${triangles.toLocaleString('en')} triangles`;

  const pivots = bake.armature ? vectorsIn(arrayAt(bake.armature.pivots, Float32Array)) : [];
  const baked = {plant: new Plant(parts, bake.shader, pivots), element: element('baked')};
  const stock = bake.stock && {plant: new Plant(parts, bake.stock), element: element('stock')};
  if (!stock) {
    element('stock').hidden = true;
    element('baked').style.gridArea = '1 / 1 / -1 / -1';
  }
  // Ground that came with the plant may reach far beyond it.
  const bounds = baked.plant.geometries.reduce((box, {boundingBox}) => box.union(boundingBox), new THREE.Box3());
  const stage = new Stage(stock ? [baked, stock] : [baked], bounds);
  const air = new Air();
  const hand = new Hand(stage, baked);
  const motion = await MOTIONS[bake.kind](baked.plant, air, hand);
  element('moved_by').textContent = motion.movedBy;
  element('pushed_by').textContent = motion.pushedBy;
  element('gusts').parentElement.hidden = !motion.hasGusts;
  // From the left of the view, where its effect is plainest.
  element('blast').onclick = () => air.setOffBlast(new Vector3().setFromMatrixColumn(stage.camera.matrixWorld, 0));

  let before;
  requestAnimationFrame(function frame(now) {
    // A tab that was hidden goes on from where it was.
    const dt = Math.min((now - (before ?? now)) / 1000, 0.1);
    before = now;
    air.advance(dt);
    hand.advance(dt);
    motion.advance(dt);
    if (stock) {
      stock.plant.group.rotation.z = baked.plant.group.rotation.z;
      stock.plant.setWind(air.time, air.direction.clone().applyAxisAngle(new Vector3(0, 0, -1), stock.plant.group.rotation.z));
    }
    stage.scene.updateMatrixWorld();
    hand.showCord();
    stage.draw(air.heading);
    const failed = stage.renderer.info.programs.find(program => program.diagnostics?.runnable === false);
    if (failed) throw new Error(`This browser could not build a shader.\n${failed.diagnostics.vertexShader.log}`);
    requestAnimationFrame(frame);
  });
}

addEventListener('error', showFault);
play().catch(showFault);
