// State is plain objects. Whoever changes one calls redraw(), and the page follows in one frame.

let draw;
let nextFrame = null;

export function drawWith(drawing) {
  draw = drawing;
  redraw();
}

/** Resolves once the page shows the current state. */
export function redraw() {
  nextFrame ??= new Promise((drawn) => {
    // A hidden tab gets no frames, but its title still counts unread results.
    (document.hidden ? setTimeout : requestAnimationFrame)(() => {
      nextFrame = null;
      draw();
      drawn();
    });
  });
  return nextFrame;
}

export function change(state, fields) {
  Object.assign(state, fields);
  return redraw();
}
