// What the toolbars that float over the text share: their place, and their keys.
import { isEscape } from "../keys.js";
import { currentEditor } from "./page.js";
import { $, on } from "./studio.js";

const GAP = 6;
const frame = $("#open-document");

function measure(bar, view, anchorIn) {
  const anchor = anchorIn(view);
  const room = view.scrollDOM.getBoundingClientRect();
  if (!anchor || anchor.bottom < room.top || anchor.top > room.bottom) return null;
  const { offsetWidth: width, offsetHeight: height } = bar;
  const [above, below] = [anchor.top - height - (anchor.gap ?? GAP), anchor.bottom + GAP];
  const [fitsAbove, fitsBelow] = [above >= room.top, below + height <= room.bottom];
  const isBelow = fitsBelow && (anchor.prefersBelow || !fitsAbove);
  const top = isBelow ? below : Math.max(above, room.top + GAP);
  const left = Math.max(Math.min(anchor.left, room.right - width - GAP), room.left + GAP);
  const origin = frame.getBoundingClientRect();
  return { left: left - origin.left, top: top - origin.top, isLow: top > (room.top + room.bottom) / 2 };
}

const stops = (bar) =>
  [...bar.querySelectorAll("button:enabled, summary")].filter((each) => each.checkVisibility());

function moveFocus(bar, { key, target }) {
  const all = stops(bar);
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key];
  const next = step ? (all.indexOf(target) + step) % all.length : { Home: 0, End: -1 }[key];
  if (next === undefined || !all.includes(target)) return false;
  all.at(next).focus();
  return true;
}

/**
 * Shows `bar` while the page or the bar has the focus and `isWanted(view)`, beside the box that `anchorIn(view)` gives.
 * Returns the function that draws it again.
 */
export function float(bar, { isWanted, anchorIn }) {
  function draw() {
    const view = currentEditor()?.view;
    const hasFocus = view?.contentDOM === document.activeElement || bar.contains(document.activeElement);
    // Until it is placed it stands where it last did, and would catch the third click of a triple one.
    if (bar.hidden) bar.classList.add("out-of-view");
    bar.hidden = !(view && isWanted(view) && hasFocus);
    if (bar.hidden) return;
    // With the editor's own measuring, so that a key does not make the browser lay the page out twice.
    view.requestMeasure({
      key: bar,
      read: () => measure(bar, view, anchorIn),
      write(place) {
        bar.classList.toggle("out-of-view", !place);
        if (!place) return;
        bar.classList.toggle("low", place.isLow);
        Object.assign(bar.style, { left: `${place.left}px`, top: `${place.top}px` });
      },
    });
  }

  on("editor-changed", draw);
  document.addEventListener("focusin", draw);
  document.addEventListener("focusout", ({ relatedTarget }) => relatedTarget || setTimeout(draw));
  $("#editors").addEventListener("scroll", () => bar.hidden || draw(), true);
  new ResizeObserver(draw).observe($("#editors"));

  // A click on the bar leaves the focus in the text, and so a phone's keyboard open.
  bar.addEventListener("mousedown", (event) => event.target.matches("input") || event.preventDefault());
  bar.addEventListener("keydown", (event) => {
    if (isEscape(event) && !event.target.closest(".menu[open]")) currentEditor().view.focus();
    else if (!moveFocus(bar, event)) return;
    event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "F10" || !event.altKey || bar.hidden) return;
    event.preventDefault();
    stops(bar)[0]?.focus();
  });
  return draw;
}
