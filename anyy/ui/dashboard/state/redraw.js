// State is plain objects. Whoever changes one calls redraw(), and the page follows in one frame.

const WITHOUT_FRAMES_MS = 500; // a hidden tab gets none, but its title still counts unread results

let draw;
let nextFrame = null;

export function drawWith(drawing) {
  draw = drawing;
}

/** Resolves once the page shows the current state. */
export function redraw() {
  nextFrame ??= new Promise((due) => {
    requestAnimationFrame(due);
    setTimeout(due, WITHOUT_FRAMES_MS);
  }).then(() => {
    nextFrame = null;
    draw();
  });
  return nextFrame;
}

/** For when the next key press or event must find the page current. */
export function redrawNow() {
  draw();
}

export function change(state, fields) {
  Object.assign(state, fields);
  return redraw();
}
