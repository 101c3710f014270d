#ifndef BOUGH_NOISE
#define BOUGH_NOISE

vec4 slopes_at(vec4 knots) {
  vec4 wrapped = 256.0 * fract(knots / 256.0);
  return 4.0 * fract(fract(wrapped * 0.7548777 + 0.31) * (wrapped * 0.5698403 + 97.0)) - 2.0;
}

// Four lines of gradient noise, with a deviation of 0.29 and a swing for each unit of phase.
vec4 smooth_noises(vec4 phases) {
  vec4 t = fract(phases);
  vec4 blend = t * t * t * (10.0 + t * (6.0 * t - 15.0));
  return mix(slopes_at(floor(phases)) * t, slopes_at(floor(phases) + 1.0) * (t - 1.0), blend);
}

#endif
