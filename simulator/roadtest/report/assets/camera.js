// Where the replay's canvas looks, and the dragging, pinching and scrolling that move it.
"use strict";

class Camera {
  static ZOOM_RANGE = [0.2, 120]; // pixels per metre

  constructor(canvas, onChange) {
    Object.assign(this, { canvas, onChange, x: 0, y: 0, scale: 5, angle: 0, following: false });
    this.pointers = new Map();
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.pressed = [event.offsetX, event.offsetY];
    };
    canvas.onclick = ({ offsetX: x, offsetY: y }) => {
      const isTap = this.pressed && Math.hypot(x - this.pressed[0], y - this.pressed[1]) < 4;
      if (isTap) this.onTap?.(this.matrix.inverse().transformPoint({ x, y }));
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => this.drag(event);
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** From metres in the scene, where y is up, to the canvas's CSS pixels. */
  get matrix() {
    return new DOMMatrix()
      .translate(this.canvas.clientWidth / 2, this.canvas.clientHeight / 2)
      .scale(this.scale, -this.scale)
      .rotate((-this.angle * 180) / Math.PI)
      .translate(-this.x, -this.y);
  }

  /** Turn so that the way from `start` to `end` lies along the canvas's longer side. */
  align(start, end) {
    const upright = this.canvas.clientHeight > this.canvas.clientWidth;
    this.angle = Math.atan2(end.y - start.y, end.x - start.x) - (upright ? Math.PI / 2 : 0);
  }

  fit(points, margin) {
    const [cos, sin] = [Math.cos(this.angle), Math.sin(this.angle)];
    const span = (values) => [Math.min(...values) - margin, Math.max(...values) + margin];
    const [left, right] = span(points.map(({ x, y }) => x * cos + y * sin));
    const [low, high] = span(points.map(({ x, y }) => y * cos - x * sin));
    const [along, across] = [(left + right) / 2, (low + high) / 2];
    this.centre({ x: along * cos - across * sin, y: along * sin + across * cos });
    this.scale = Math.min(this.canvas.clientWidth / (right - left), this.canvas.clientHeight / (high - low));
    this.following = false;
  }

  centre({ x, y }) {
    Object.assign(this, { x, y });
  }

  pan(right, down) {
    const middle = { x: this.canvas.clientWidth / 2 - right, y: this.canvas.clientHeight / 2 - down };
    this.centre(this.matrix.inverse().transformPoint(middle));
    this.following = false;
    this.onChange();
  }

  /** Zoom about a pixel, which stays over the same ground, or else about the middle. */
  zoom(factor, pixel) {
    const ground = () => this.matrix.inverse().transformPoint(pixel);
    const before = ground();
    this.scale = Math.min(Math.max(this.scale * factor, Camera.ZOOM_RANGE[0]), Camera.ZOOM_RANGE[1]);
    const after = ground();
    if (pixel) this.centre({ x: this.x + before.x - after.x, y: this.y + before.y - after.y });
    this.onChange();
  }

  drag({ pointerId, offsetX: x, offsetY: y }) {
    if (!this.pointers.has(pointerId)) return;
    const [fromX, fromY] = this.pointers.get(pointerId);
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    this.pointers.set(pointerId, [x, y]);
    if (!other) return this.pan(x - fromX, y - fromY);
    const apart = (atX, atY) => Math.max(Math.hypot(atX - other[0], atY - other[1]), 1);
    this.zoom(apart(x, y) / apart(fromX, fromY), { x: other[0], y: other[1] });
  }

  wheel(event) {
    // A plain turn of the wheel scrolls the page past the canvas. A pinch on a touchpad arrives with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const turn = Math.min(Math.max(event.deltaY, -30), 30);
    this.zoom(Math.exp(-turn / 100), { x: event.offsetX, y: event.offsetY });
  }
}
