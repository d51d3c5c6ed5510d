// Ticking records: the whole page at once, or a range with Shift, and how many are ticked.
import { on } from "./dom.js";

// A proposal that has been decided keeps its row, but cannot be ticked.
const boxes = () => [...document.querySelectorAll(":not(:has(> .decided)) > .tick [name=ids]")];
let last;

function recount() {
  const ticked = boxes().filter((box) => box.checked).length;
  const all = document.querySelector("[data-tick-all]");
  all.checked = ticked === boxes().length;
  all.indeterminate = ticked > 0 && !all.checked;
  document.querySelector("[data-ticked]").textContent = ticked;
}

on("click", "[data-tick-all]", (all) => {
  for (const box of boxes()) box.checked = all.checked;
  recount();
});

on("click", ".tick [name=ids]", (box, { shiftKey }) => {
  const [from, to] = [last, box].map((each) => boxes().indexOf(each)).sort((a, b) => a - b);
  if (shiftKey && from >= 0) {
    for (const between of boxes().slice(from, to + 1)) between.checked = box.checked;
  }
  last = box;
  recount();
});
