// The manuscript view, which takes the page's place: chapters as cards, or as one text to read through.
import { api, fetchInto } from "../api.js";
import { isEscape } from "../keys.js";
import { drawScroll, reloadChapter } from "./manuscript_scroll.js";
import { showNews, showProblem } from "./notices.js";
import { currentEditor, saveAll } from "./page.js";
import { $, emit, notes, on, onClick, setText } from "./studio.js";

const view = $("#manuscript");
const board = $("#board");
const menu = $("#statuses");
const cards = () => [...board.querySelectorAll("[data-card]")];
const cardOf = (id) => board.querySelector(`[data-card="${id}"]`);
const nameOf = (card) => card.querySelector("[data-open]").textContent;
const chosen = new Set();
let timer = 0;
let dragged = null;
// Moves are sent one after another, and the board is not drawn again before the last has arrived.
let moves = Promise.resolve();
let unsent = 0;

const draw = () => fetchInto(board, board.dataset.path);

function drawSoon(delay = 100) {
  if (view.hidden || timer) return;
  timer = setTimeout(() => {
    timer = 0;
    // A request that fails is made again when the socket reconnects.
    draw().catch(() => {});
  }, delay);
}
for (const name of ["connected", "project", "story"]) on(name, () => drawSoon());
on("document", ({ document_id: id, edited }) => {
  drawSoon(edited ? 600 : 100);
  reloadChapter(id);
});
board.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (dragged || unsent) detail.shouldSwap = false;
});
board.addEventListener("htmx:afterSwap", () => {
  drawChoice();
  if (board.hidden) drawScroll(cards());
});

function showLayout(name) {
  board.hidden = name !== "cards";
  $("#scroll").hidden = !board.hidden;
  for (const button of view.querySelectorAll("[data-layout]"))
    button.ariaPressed = button.dataset.layout === name;
  drawChoice();
  if (board.hidden) drawScroll(cards());
}
onClick("[data-layout]", ({ dataset }) => showLayout(dataset.layout));

async function open() {
  view.hidden = false;
  $("#open-manuscript").ariaCurrent = true;
  emit("show-tab", "page");
  view.focus();
  await saveAll();
  await draw();
}

function close() {
  const hadFocus = view.contains(document.activeElement);
  view.hidden = true;
  $("#open-manuscript").ariaCurrent = false;
  if (hadFocus && matchMedia("(hover)").matches) currentEditor()?.view.focus();
}
onClick("#open-manuscript", open);
onClick("#close-manuscript", close);
on("document-shown", close);
// The agent has begun to write on the page.
new MutationObserver(() => $("#draft").hidden || close()).observe($("#draft"), {
  attributeFilter: ["hidden"],
});
view.addEventListener("keydown", (event) => {
  if (isEscape(event) && !menu.matches(":popover-open")) close();
});
on("form-sent", ({ form }) => {
  if (!("showsManuscript" in form.dataset)) return;
  showLayout("cards");
  open().catch((error) => showProblem(error.message));
});

// Ordering

/** Saves the place at which the card now stands. The index counts code documents too, which have no card. */
function savePlace(card) {
  const id = card.dataset.card;
  const [before, after] = [card.previousElementSibling, card.nextElementSibling];
  const phase_id = card.parentElement.dataset.phase || null;
  const item = $(`#open-${id}`).closest("li");
  const neighbour = $(`#open-${(before ?? after)?.dataset.card}`)?.closest("li");
  neighbour?.[before ? "after" : "before"](item);
  const index = [...document.querySelectorAll("#documents li:has([data-open])")].indexOf(item);
  const place = { name: nameOf(card), number: cards().indexOf(card) + 1, count: cards().length };
  setText("#heard", interpolate(gettext("“%(name)s” is now number %(number)s of %(count)s."), place, true));
  unsent++;
  moves = moves
    .then(() => api("PATCH", `/documents/${id}`, { index, phase_id }))
    .catch((error) => showProblem(error.message))
    .then(() => --unsent || drawSoon());
  emit("saving", moves);
}

function shift(card, step) {
  const other = cards()[cards().indexOf(card) + step];
  if (!other || !card.draggable) return;
  const focused = document.activeElement;
  // Crossing into the next phase is a step of its own.
  other[step > 0 === (other.parentElement === card.parentElement) ? "after" : "before"](card);
  if (card.contains(focused)) focused.focus();
  savePlace(card);
}
board.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  const card = event.target.closest("[data-card]");
  if (!step || !card) return;
  event.preventDefault();
  if (event.altKey) shift(card, step);
  else cards()[cards().indexOf(card) + step]?.querySelector("[data-open]").focus();
});

board.addEventListener("dragstart", ({ target, dataTransfer }) => {
  if (!target.matches?.("[data-card]")) return;
  dataTransfer.setData("application/x-cocreate-card", target.dataset.card);
  dataTransfer.effectAllowed = "move";
  dragged = { card: target, parent: target.parentElement, next: target.nextElementSibling };
  // Not at once, or the picture under the pointer would be faded too.
  requestAnimationFrame(() => dragged && target.classList.add("dragged"));
});
board.addEventListener("dragover", (event) => {
  if (!dragged) return;
  event.preventDefault();
  const other = event.target.closest("[data-card]");
  if (!other || other === dragged.card) return;
  const isAhead = dragged.card.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;
  other[isAhead ? "after" : "before"](dragged.card);
});
board.addEventListener("drop", (event) => {
  if (!dragged) return;
  event.preventDefault();
  const { card, parent, next } = dragged;
  dragged = null;
  if (card.parentElement !== parent || card.nextElementSibling !== next) savePlace(card);
  else drawSoon();
});
board.addEventListener("dragend", ({ target }) => {
  target.classList?.remove("dragged");
  if (!dragged) return;
  dragged.parent.insertBefore(dragged.card, dragged.next);
  dragged = null;
  drawSoon();
});

// The menu of a card

onClick("#board .status", (button) => {
  const { card, status } = button.closest("[data-card]").dataset;
  menu.dataset.for = card;
  for (const each of menu.querySelectorAll("[data-status]"))
    each.ariaPressed = each.dataset.status === status;
  menu.showPopover();
  const { left, top, bottom } = button.getBoundingClientRect();
  menu.style.left = `${Math.min(left, innerWidth - menu.offsetWidth - 8)}px`;
  menu.style.top = `${bottom + menu.offsetHeight > innerHeight ? Math.max(top - menu.offsetHeight, 0) : bottom}px`;
  (menu.querySelector("[aria-pressed=true]") ?? menu.firstElementChild).focus();
});
onClick("#statuses button", async ({ dataset }) => {
  const id = menu.dataset.for;
  menu.hidePopover();
  $(`#status-${id}`)?.focus();
  if (dataset.shift) shift(cardOf(id), Number(dataset.shift));
  else await api("PATCH", `/documents/${id}`, { status: dataset.status });
});

// Joining

const chosenCards = () => cards().filter((card) => chosen.has(card.dataset.card));

function drawChoice() {
  for (const box of board.querySelectorAll("[type=checkbox]"))
    box.checked = chosen.has(box.parentElement.dataset.card);
  const { length } = chosenCards();
  $("#joining").hidden = !length || board.hidden;
  $("#join").disabled = length < 2;
  const told =
    length < 2
      ? gettext("Tick the cards to join it with.")
      : interpolate(gettext("%s documents are ticked."), [length]);
  setText("#joining span", told);
}
board.addEventListener("change", ({ target }) => {
  chosen[target.checked ? "add" : "delete"](target.parentElement.dataset.card);
  drawChoice();
});

function chooseNothing() {
  chosen.clear();
  drawChoice();
  view.focus();
}
onClick("#join-nothing", chooseNothing);
onClick("#join", async (button) => {
  const [first, ...document_ids] = chosenCards().map((card) => card.dataset.card);
  button.disabled = true;
  await saveAll();
  const { name } = await api("POST", `/documents/${first}/join`, { document_ids }).finally(drawChoice);
  chooseNothing();
  showNews(interpolate(gettext("“%s” has all the text now. The others are in the bin."), [name]));
});

// The offer above a long text, to split it or to join its lines

$("#plan").addEventListener("htmx:afterSwap", () => {
  const offer = $("#plan [data-offer]");
  if (offer) offer.hidden = Boolean(notes.get(`declined-${offer.dataset.offer}`));
});
on("form-sent", ({ form }) => form.dataset.offer && emit("plan-changed"));
onClick("[data-decline-offer]", (button) => {
  const offer = button.closest("[data-offer]");
  notes.set(`declined-${offer.dataset.offer}`, true);
  offer.hidden = true;
  currentEditor()?.view.focus();
});
