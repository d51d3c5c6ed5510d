import { each } from "./dom.js";

const SHOWN_FOR = 5000;

/** Say that something failed. Other toasts come from the server, with the page. */
export function showFailure(text) {
  const made = document.getElementById("failure").content.firstElementChild.cloneNode(true);
  made.querySelector("span").textContent = text;
  document.getElementById("toasts").append(made);
  present(made);
}

/** Put the toasts above whatever entered the top layer since they were shown. */
export function raiseToasts() {
  const region = document.getElementById("toasts");
  region.togglePopover(false);
  region.togglePopover(true);
}

function present(element) {
  raiseToasts();
  const leave = () => (element.matches(":hover") ? setTimeout(leave, 1000) : element.remove());
  setTimeout(leave, SHOWN_FOR);
}

each("#toasts .toast", present);
