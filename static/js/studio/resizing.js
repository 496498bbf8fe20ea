// The edges that resize the side columns and the docked panel. The sizes are this browser's, for every project.
import { $ } from "./studio.js";

const STEP = 24;
const LEAST_PAGE = 360;
const columns = $(".columns");

// `sign` says which way the edge moves as its part grows. The most is what the neighbour can spare.
const EDGES = {
  side: { part: $(".side"), neighbour: $("#page"), least: 180, sign: 1 },
  chat: { part: $("#chat"), neighbour: $("#page"), least: 300, sign: -1 },
  panel: { part: $("#panel"), neighbour: $("#project"), least: 120, sign: -1, isVertical: true },
};

for (const [name, { part, neighbour, least, sign, isVertical }] of Object.entries(EDGES)) {
  const edge = $(`[data-resizes=${name}]`);
  const key = `cocreate:${document.body.dataset.user}:size-${name}`;
  const sizeOf = (element) => (isVertical ? element.offsetHeight : element.offsetWidth);
  const most = () => Math.max(sizeOf(part) + sizeOf(neighbour) - (isVertical ? 96 : LEAST_PAGE), least);

  function apply(size) {
    if (size) columns.style.setProperty(`--${name}-size`, `${size}px`);
    else columns.style.removeProperty(`--${name}-size`);
  }
  /** With no size, back to the usual one. */
  function resize(wanted) {
    const size = wanted === undefined ? "" : Math.round(Math.max(Math.min(wanted, most()), least));
    apply(size);
    try {
      localStorage.setItem(key, size);
    } catch {
      // With a full store, the size lasts until the tab is closed.
    }
  }

  edge.addEventListener("pointerdown", (start) => {
    const along = (event) => (isVertical ? event.clientY : event.clientX);
    const before = sizeOf(part);
    edge.setPointerCapture(start.pointerId);
    edge.onpointermove = (event) => resize(before + sign * (along(event) - along(start)));
  });
  edge.addEventListener("lostpointercapture", () => {
    edge.onpointermove = null;
  });
  // Or dragging would select text, and take the focus from it.
  edge.addEventListener("mousedown", (event) => event.preventDefault());
  edge.addEventListener("dblclick", () => resize());
  edge.addEventListener("keydown", (event) => {
    const [back, on] = isVertical ? ["ArrowUp", "ArrowDown"] : ["ArrowLeft", "ArrowRight"];
    const now = sizeOf(part);
    const sizes = {
      [back]: now - sign * STEP,
      [on]: now + sign * STEP,
      Home: least,
      End: most(),
      Enter: undefined,
    };
    if (!(event.key in sizes)) return;
    event.preventDefault();
    resize(sizes[event.key]);
  });

  apply(Number(localStorage.getItem(key)));
  new ResizeObserver(() =>
    Object.assign(edge, { ariaValueMin: least, ariaValueMax: most(), ariaValueNow: sizeOf(part) }),
  ).observe(part);
}
