// One press of a pointer, followed until it is let go.

/** A press that moves fewer pixels is a click. */
const SLACK = 4;

/** @typedef {{move: (event: PointerEvent) => void, drop?: (event: PointerEvent) => void, end?: () => void}} Drag */

/**
 * `drop` runs if it was dragged and let go; `end` runs in any case, also after Escape.
 * @param {PointerEvent} press @param {AbortSignal} page @param {Drag} drag
 */
export function follow(press, page, { move, drop, end }) {
  const over = new AbortController();
  const options = { signal: AbortSignal.any([page, over.signal]), capture: true };
  let hasMoved = false;
  function finish() {
    over.abort();
    end?.();
  }
  /** @param {PointerEvent} event */
  function moved(event) {
    if (event.pointerId !== press.pointerId) return;
    hasMoved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > SLACK;
    if (hasMoved) move(event);
  }
  /** @param {PointerEvent} event */
  function released(event) {
    if (event.pointerId !== press.pointerId) return;
    if (hasMoved) {
      // The browser follows a drag with a click.
      addEventListener('click', (click) => click.stopPropagation(), {
        capture: true,
        once: true,
        signal: AbortSignal.timeout(0),
      });
      drop?.(event);
    }
    finish();
  }
  addEventListener('pointermove', moved, options);
  addEventListener('pointerup', released, options);
  addEventListener('pointercancel', finish, options);
  addEventListener('keydown', (event) => event.key === 'Escape' && finish(), options);
}
