// The wind that the sliders set, its gusts, and a blast.

class Air {
  constructor() {
    const baked = mirrored(new Vector3(...bake.wind_velocity));
    this.bakedSpeed = baked.length();
    this.bakedHeading = Math.atan2(baked.y, baked.x);
    element('speed').max = Math.max(element('speed').max, this.bakedSpeed);
    element('speed').value = this.bakedSpeed;
    element('heading').value = (THREE.Math.radToDeg(this.bakedHeading) + 360) % 360;
    for (const [id, digits, unit] of [['speed', 1, ' m/s'], ['heading', 0, '°'], ['gusts', 0, ' %']]) {
      const slider = element(id);
      slider.oninput = () => slider.nextElementSibling.value = slider.valueAsNumber.toFixed(digits) + unit;
      slider.oninput();
    }
    this.time = 0;
    this.travelled = new Vector3();
    this.blast = {time: -Infinity, direction: new Vector3()};
    this.advance(0);
  }

  advance(dt) {
    this.time += dt;
    this.heading = THREE.Math.degToRad(element('heading').valueAsNumber);
    this.direction = new Vector3(Math.cos(this.heading), Math.sin(this.heading), 0);
    this.weather = this.direction.clone().multiplyScalar(element('speed').valueAsNumber);
    this.intensity = element('gusts').valueAsNumber / 100;
    this.travelled.addScaledVector(this.weather, dt);
  }

  // m/s. Waves from 120 m down to 2 m long drift with the weather, with the sizes of Kolmogorov's law.
  windAt(place) {
    const within = place.clone().sub(this.travelled);
    const gust = new Vector3();
    let squares = 0;
    for (let n = 0; n < 14; ++n) {
      const length = 120 * 0.73 ** n;
      const size = Math.cbrt(length);
      for (let axis = 0; axis < 3; ++axis) {
        const turn = 2.399963 * (3 * n + axis);
        const along = Math.cos(turn) * within.x + Math.sin(turn) * within.y + Math.sin(3 * turn) * within.z;
        gust['xyz'[axis]] += size * Math.sin(2 * Math.PI * along / length + turn * turn);
      }
      squares += size * size / 2;
    }
    gust.z /= 2;
    return this.weather.clone().addScaledVector(gust, this.intensity * this.weather.length() / Math.sqrt(squares));
  }

  setOffBlast(direction) { this.blast = {time: this.time, direction}; }

  // m/s: it peaks at 28 after an eighth of a second.
  blastWind() {
    const age = Math.min((this.time - this.blast.time) * 8, 100);
    return this.blast.direction.clone().multiplyScalar(28 * age * Math.exp(1 - age));
  }
}
