// The pointer's hold on the baked plant.

class Hand {
  constructor(stage, {plant, element}) {
    Object.assign(this, {stage, plant, element, handles: plant.handles(), held: null, target: new Vector3()});
    // m/s: the pull as a wind, for a bake that can take nothing else.
    this.wind = new Vector3();
    this.cord = new THREE.Mesh(new THREE.CylinderBufferGeometry(1, 1, 1, 8).translate(0, 0.5, 0),
                               new THREE.MeshBasicMaterial({color: 0xd83a10, depthTest: false, transparent: true}));
    plant.group.add(this.cord);

    element.onpointerdown = event => this.take(event);
    element.onpointermove = event => this.move(event);
    element.onpointerup = element.onpointercancel = () => {
      this.held = null;
      stage.orbit.enabled = true;
    };
  }

  inView({clientX, clientY}) {
    const {left, top, width, height} = this.element.getBoundingClientRect();
    return new Vector2(2 * (clientX - left) / width - 1, 1 - 2 * (clientY - top) / height);
  }

  handleUnder(event) {
    const pointer = this.inView(event);
    let nearest = null;
    let least = 0.09;  // of half the view's height
    for (const handle of this.handles) {
      const seen = this.plant.placeOf(handle).project(this.stage.camera);
      const distance = Math.hypot((seen.x - pointer.x) * this.stage.camera.aspect, seen.y - pointer.y);
      if (distance < least && Math.abs(seen.z) < 1) [nearest, least] = [handle, distance];
    }
    return nearest;
  }

  take(event) {
    this.held = event.button === 0 && event.isPrimary ? this.handleUnder(event) : null;
    this.stage.orbit.enabled = !this.held;
    if (!this.held) return;
    this.element.setPointerCapture(event.pointerId);
    this.start = this.plant.placeOf(this.held);
    this.target = this.start.clone();
    this.depth = this.target.clone().project(this.stage.camera).z;
  }

  move(event) {
    if (this.held) this.target.set(...this.inView(event).toArray(), this.depth).unproject(this.stage.camera);
    if (event.buttons === 0) this.element.style.cursor = this.handleUnder(event) ? 'grab' : '';
  }

  advance(dt) {
    const pull = this.held ? this.target.clone().sub(this.plant.placeOf(this.held)) : new Vector3();
    this.wind.lerp(pull.setZ(0).multiplyScalar(80 / this.stage.size).clampLength(0, 25), 1 - Math.exp(-10 * dt));
  }

  showCord() {
    this.cord.visible = this.held !== null;
    if (!this.held) return;
    const {group} = this.plant;
    const start = group.worldToLocal(this.plant.placeOf(this.held));
    const span = group.worldToLocal(this.target.clone()).sub(start);
    const radius = 0.001 * this.stage.camera.position.distanceTo(this.target);
    this.cord.position.copy(start);
    this.cord.scale.set(radius, Math.max(span.length(), radius), radius);
    this.cord.quaternion.setFromUnitVectors(new Vector3(0, 1, 0), span.normalize());
  }
}
