// How every htmx request behaves: tidy addresses, progress, and failures that are never silent.
import { showFailure } from "./toasts.js";

const FAILURES = {
  403: "That was refused. Your role may have changed: reload the page.",
  404: "That is no longer here.",
  503: "The project is busy or its storage is unavailable. Nothing was changed.",
};

const listen = (name, handle) => document.addEventListener(name, ({ detail }) => handle(detail));
const isBackground = ({ requestConfig }) => requestConfig.elt.hasAttribute("data-background");

listen("htmx:configRequest", ({ verb, formData }) => {
  if (verb !== "get") return;
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
});

listen("htmx:beforeRequest", (detail) => {
  const { target, xhr } = detail;
  if (isBackground(detail) || target.matches("#dialog, #drawer")) return;
  target.setAttribute("aria-busy", true);
  xhr.addEventListener("loadend", () => target.removeAttribute("aria-busy"));
});

// When the session has ended, the reply is the sign-in page, which must not land inside this one.
listen("htmx:beforeSwap", (detail) => {
  if (new URL(detail.xhr.responseURL).pathname !== document.body.dataset.signIn) return;
  detail.shouldSwap = false;
  location.reload();
});

listen("htmx:responseError", (detail) => {
  if (isBackground(detail)) return;
  showFailure(FAILURES[detail.xhr.status] ?? "Something went wrong. The server's log has the cause.");
});

listen("htmx:sendError", (detail) => {
  const health = document.querySelector("#health .menu-item");
  if (health) {
    health.querySelector(".dot").className = "dot bad";
    health.querySelector(".truncate").textContent = "Server unreachable";
  }
  if (!isBackground(detail)) showFailure("The server cannot be reached.");
});
