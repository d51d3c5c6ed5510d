/** Handle an event on any element that matches, now or later. */
export function on(type, selector, handle, options) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  };
  document.addEventListener(type, listener, options);
}

/** Run for each element that matches, on the first page and in whatever htmx brings. */
export function each(selector, start) {
  document.addEventListener("htmx:load", ({ target }) => {
    if (target.matches(selector)) start(target);
    target.querySelectorAll(selector).forEach(start);
  });
}

/** The item that a key moves to, if it is one of the two keys given. */
export function neighbour(items, current, key, [back, forward]) {
  const step = { [back]: -1, [forward]: 1 }[key];
  return step && items.at((items.indexOf(current) + step) % items.length);
}
