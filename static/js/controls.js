// Tabs, panels that fold, copying, time zones, and the errors of live forms.
import { each, neighbour, on } from "./dom.js";
import { showFailure } from "./toasts.js";

const controlled = (button) => document.getElementById(button.getAttribute("aria-controls"));

function select(chosen) {
  for (const tab of chosen.parentElement.children) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    controlled(tab).hidden = tab !== chosen;
  }
  chosen.focus();
}

on("click", "[role=tab]", select);
on("keydown", "[role=tab]", (tab, { key }) => {
  const next = neighbour([...tab.parentElement.children], tab, key, ["ArrowLeft", "ArrowRight"]);
  if (next) select(next);
});

on("click", "[data-fold]", (button) => {
  const panel = controlled(button);
  panel.hidden = !panel.hidden;
  button.setAttribute("aria-expanded", !panel.hidden);
});

// Proxies refuse an address of more than 8 KB.
on("htmx:configRequest", "[data-posts-when-long]", (form, { detail }) => {
  if (new URLSearchParams(new FormData(form)).toString().length < 6000) return;
  Object.assign(detail, { verb: "post", useUrlParams: false });
  detail.headers["Content-Type"] = "application/x-www-form-urlencoded";
  detail.headers["X-CSRFToken"] = document.querySelector("[name=csrfmiddlewaretoken]").value;
});

on("click", "[data-copy]", async (button) => {
  const code = button.closest(".snippet").querySelector("code");
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // There is no clipboard API over plain HTTP, other than on localhost.
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) return showFailure("Press Ctrl-C to copy the selection.");
  }
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = "Copy"), 1500);
});

// A form that comes back with an error has an option selected, and keeps it.
each("[data-browser-zone]:not(:has([selected]))", (zones) => {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if ([...zones.options].some(({ value }) => value === timeZone)) zones.value = timeZone;
});

document.querySelector("main [aria-invalid=true]")?.focus();

// A live form keeps its inputs, and only its errors are replaced.
each("[data-errors-for]", (errors) => {
  const input = document.getElementById(errors.dataset.errorsFor);
  input?.setAttribute("aria-invalid", !errors.hidden);
  const folded = input?.closest("[hidden]");
  if (folded && !errors.hidden) document.querySelector(`[data-fold][aria-controls="${folded.id}"]`)?.click();
});
