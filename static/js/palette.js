// Search, on / or Ctrl-K.
import { neighbour, on } from "./dom.js";

const palette = document.getElementById("palette");
const box = palette?.querySelector("input");
const results = palette?.querySelector(".palette-results");

function open() {
  if (!palette.open) palette.showModal();
  box.select();
  htmx.trigger(box, "search");
}

on("click", "[data-palette]", open);

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest?.("input, textarea, select");
  const chord = event.ctrlKey || event.metaKey;
  if (palette && (chord ? event.key === "k" : event.key === "/" && !typing)) {
    event.preventDefault();
    open();
  }
});

on("keydown", "#palette", (_, event) => {
  if (event.key === "Escape") return palette.close(); // A search box would only clear itself.
  const stops = [box, ...results.querySelectorAll("a")];
  const next = neighbour(stops, event.target, event.key, ["ArrowUp", "ArrowDown"]);
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// Enter opens the first result. If the results are behind the typing, the form searches records.
on("submit", "#palette form", (_, event) => {
  if (results.firstElementChild?.dataset.query !== box.value.trim()) return;
  event.preventDefault();
  results.querySelector("a").click();
});
