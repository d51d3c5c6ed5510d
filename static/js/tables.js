// On a phone a row is a small card, so each cell needs the name of its column.
import { each } from "./dom.js";

each(".table tbody tr", (row) => {
  const headings = row.closest("table").tHead?.rows[0].cells;
  if (!headings || headings.length !== row.cells.length) return;
  const lead = row.querySelector(".main") ?? row.querySelector("td:not(.tick)");
  for (const cell of row.cells) {
    const heading = headings[cell.cellIndex];
    if (cell === lead) cell.dataset.lead = "";
    else if (cell.matches(".tick")) continue;
    else if (heading.querySelector(".visually-hidden")) cell.dataset.actions = "";
    else cell.dataset.column = heading.textContent.trim();
    cell.toggleAttribute("data-blank", !cell.children.length && /^[\s–]*$/.test(cell.textContent));
  }
});
