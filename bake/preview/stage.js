// Two views of one place through one camera, with a plant in each.

function groundOf(centre, radius) {
  const canvas = Object.assign(document.createElement('canvas'), {width: 256, height: 256});
  const pen = canvas.getContext('2d');
  pen.fillStyle = pen.createRadialGradient(128, 128, 0, 128, 128, 128);
  for (const [stop, grey] of [[0.5, '#fff'], [0.8, '#555'], [1, '#000']]) pen.fillStyle.addColorStop(stop, grey);
  pen.fillRect(0, 0, 256, 256);
  const ground = new THREE.Mesh(new THREE.CircleBufferGeometry(radius, 64), new THREE.MeshStandardMaterial({
    color: new THREE.Color(0.24, 0.29, 0.16), roughness: 1, metalness: 0, transparent: true, depthWrite: false,
    alphaMap: new THREE.CanvasTexture(canvas),
  }));
  ground.position.copy(centre);
  return Object.assign(ground, {receiveShadow: true, renderOrder: -1});
}

// It lies on the ground upwind of the plant, and points along +x.
function arrowOf(centre, size) {
  const side = [[-0.44, 0.014], [-0.3, 0.014], [-0.3, 0.045]];
  const outline = [...side, [-0.22, 0], ...side.map(([x, y]) => [x, -y]).reverse()];
  const shape = new THREE.Shape(outline.map(([x, y]) => new Vector2(size * x, size * y)));
  const arrow = new THREE.Mesh(new THREE.ShapeBufferGeometry(shape),
                               new THREE.MeshBasicMaterial({transparent: true, opacity: 0.85}));
  arrow.position.copy(centre);
  return arrow;
}

function sunOver(centre, size) {
  const sun = new THREE.DirectionalLight(0xfff3df, 1.15);
  sun.target.position.copy(centre);
  sun.position.set(-0.75, -0.8, 1.5).multiplyScalar(size).add(centre);
  sun.castShadow = true;
  sun.shadow.mapSize.set(2048, 2048);
  sun.shadow.bias = -0.002;
  const reach = 0.75 * size;
  Object.assign(sun.shadow.camera, {left: -reach, right: reach, top: reach, bottom: -reach, near: 0, far: 4 * size});
  return sun;
}

class Stage {
  // `views` pairs each plant with the element that it is drawn over.
  constructor(views, bounds) {
    const canvas = document.querySelector('canvas');
    const context = canvas.getContext('webgl2', {antialias: true, alpha: true});
    if (!context) throw new Error('It needs WebGL 2, which this browser lacks or has turned off.');
    this.renderer = new THREE.WebGLRenderer({canvas, context, alpha: true});
    Object.assign(this.renderer, {gammaOutput: true, gammaFactor: 2.2});
    Object.assign(this.renderer.shadowMap, {enabled: true, type: THREE.PCFSoftShadowMap});
    this.renderer.debug.checkShaderErrors = true;

    this.views = views;
    const centre = this.centre = bounds.getCenter(new Vector3());
    const size = this.size = bounds.getSize(new Vector3()).length();
    const foot = centre.clone().setZ(bounds.min.z);
    const sun = sunOver(centre, size);
    const sky = new THREE.HemisphereLight(0xdcebff, 0x9a9478, 0.95);
    sky.position.set(0, 0, 1);
    this.arrow = arrowOf(foot, size);
    this.scene = new THREE.Scene().add(sun, sun.target, sky, groundOf(foot, 1.1 * size), this.arrow);
    for (const {plant} of views) this.scene.add(plant.group);

    this.camera = new THREE.PerspectiveCamera(30, 1, 0.02 * size, 50 * size);
    this.camera.position.set(0.25, -2.1, 0.45).multiplyScalar(size).add(centre);
    this.orbit = new THREE.OrbitControls(this.camera, canvas.parentElement);
    Object.assign(this.orbit, {target: centre.clone(), minDistance: 0.1 * size, maxDistance: 10 * size, enableKeys: false});
    this.orbit.update();
  }

  draw(heading) {
    const {renderer, camera} = this;
    const whole = renderer.domElement.getBoundingClientRect();
    if (renderer.getPixelRatio() !== devicePixelRatio) renderer.setPixelRatio(devicePixelRatio);
    if (!renderer.getSize(new Vector2()).equals(new Vector2(whole.width, whole.height)))
      renderer.setSize(whole.width, whole.height, false);
    renderer.setScissorTest(true);
    this.arrow.rotation.z = heading;
    for (const view of this.views) {
      const {left, bottom, width, height} = view.element.getBoundingClientRect();
      const window = new THREE.Vector4(left - whole.left, whole.bottom - bottom, width, height);
      renderer.setViewport(window);
      renderer.setScissor(window);
      Object.assign(camera, {aspect: width / height, zoom: Math.min(width / height, 1)}).updateProjectionMatrix();
      for (const {plant} of this.views) plant.group.visible = plant === view.plant;
      renderer.render(this.scene, camera);
    }
  }
}
