// Run before a page's own scripts. It takes over the page's clock, and can read back where its draw calls put
// each vertex, so that the page needs nothing for the sake of tests.

const watch = (() => {
  const webgl = WebGL2RenderingContext.prototype;
  const {linkProgram, drawElements} = webgl;
  let nextFrame, frameIsAskedFor, draws = null, isDrawing = true, now = 0;
  const started = new Promise(resolve => frameIsAskedFor = resolve);
  window.requestAnimationFrame = callback => frameIsAskedFor(nextFrame = callback);

  webgl.linkProgram = function(program) {
    this.transformFeedbackVaryings(program, ['gl_Position'], this.INTERLEAVED_ATTRIBS);
    linkProgram.call(this, program);
  };

  // What the page tells the runtime of each frame's blast is kept, for a native build to be told too.
  const blasts = [];
  const {instantiate} = WebAssembly;
  WebAssembly.instantiate = async (...given) => {
    const exports = {...(await instantiate(...given)).instance.exports};
    const {blast} = exports;
    if (blast) exports.blast = (...values) => blast(...blasts[blasts.push(values) - 1]);
    return {instance: {exports}};
  };

  function readBack(gl) {
    const program = gl.getParameter(gl.CURRENT_PROGRAM);
    const uniform = name => [...gl.getUniform(program, gl.getUniformLocation(program, name))];
    const bound = target => {
      const values = new Float32Array(gl.getBufferParameter(target, gl.BUFFER_SIZE) / 4);
      gl.getBufferSubData(target, 0, values);
      return [...values];
    };
    const slot = gl.getAttribLocation(program, 'position');
    gl.bindBuffer(gl.COPY_READ_BUFFER, gl.getVertexAttrib(slot, gl.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING));
    const rest = bound(gl.COPY_READ_BUFFER);
    gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, gl.createBuffer());
    gl.bufferData(gl.TRANSFORM_FEEDBACK_BUFFER, 16 * rest.length / 3, gl.STREAM_READ);
    gl.enable(gl.RASTERIZER_DISCARD);
    gl.beginTransformFeedback(gl.POINTS);
    gl.drawArrays(gl.POINTS, 0, rest.length / 3);
    gl.endTransformFeedback();
    gl.disable(gl.RASTERIZER_DISCARD);
    const clip = bound(gl.TRANSFORM_FEEDBACK_BUFFER);
    gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, null);
    return {rest, clip, projection: uniform('projectionMatrix'), view: uniform('viewMatrix'),
            left: gl.getParameter(gl.VIEWPORT)[0]};
  }

  webgl.drawElements = function(...given) {
    if (isDrawing) drawElements.apply(this, given);
    // Shadows go to a framebuffer, and all but the plant is blended.
    if (draws && !this.getParameter(this.FRAMEBUFFER_BINDING) && !this.isEnabled(this.BLEND)) draws.push(readBack(this));
  };

  return {
    started,
    blasts,
    // With no GPU a picture is slow, so these frames make none.
    run(frames, dt) {
      isDrawing = false;
      for (let n = 0; n < frames; ++n) nextFrame(now += 1000 * dt);
      isDrawing = true;
    },
    look(dt) {
      const seen = draws = [];
      nextFrame(now += 1000 * dt);
      draws = null;
      return seen;
    },
  };
})();
