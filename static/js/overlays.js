// Dialogs and the drawer come from the server, and open when they arrive. Menus are popovers.
import { each, on } from "./dom.js";
import { raiseToasts } from "./toasts.js";

const GAP = 4;
const openers = new WeakMap();

// A dialog that replaces an open one should not animate again, or forget what opened the first.
document.addEventListener("htmx:beforeSwap", ({ detail: { target, requestConfig } }) => {
  if (!target.matches("#dialog, #drawer")) return;
  const replacing = Boolean(target.querySelector("dialog[open]"));
  target.toggleAttribute("data-replacing", replacing);
  if (!replacing) openers.set(target, requestConfig.elt);
});

each("dialog[data-open]", (dialog) => {
  dialog.classList.toggle("settled", dialog.parentElement.hasAttribute("data-replacing"));
  dialog.showModal();
  dialog.querySelector("[aria-invalid=true]")?.focus();
  dialog.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  raiseToasts();
});

function closed(dialog) {
  const url = new URL(location);
  if (url.searchParams.has(dialog.dataset.param)) {
    url.searchParams.delete(dialog.dataset.param);
    history.pushState({ htmx: true }, "", url);
  }
  openers.get(dialog.parentElement)?.focus();
  dialog.remove();
}

on("close", "dialog[data-open]", closed, { capture: true });
on("click", "[data-close]", (button) => button.closest("dialog").close());

// A click outside closes only what holds no typed input.
on("mousedown", ".drawer, .palette", (dialog, event) => event.target === dialog && dialog.close());

function place(menu, event) {
  if (event.newState !== "open") return;
  const anchor = document.querySelector(`[popovertarget="${menu.id}"]`).getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const below = anchor.top < clientHeight / 2;
  const fromLeft = anchor.left < clientWidth / 2;
  Object.assign(menu.style, {
    top: below ? `${anchor.bottom + GAP}px` : "",
    bottom: below ? "" : `${clientHeight - anchor.top + GAP}px`,
    left: fromLeft ? `${anchor.left}px` : "",
    right: fromLeft ? "" : `${clientWidth - anchor.right}px`,
  });
}

on("beforetoggle", ".menu", place, { capture: true });
