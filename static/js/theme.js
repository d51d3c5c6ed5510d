// Loaded before the first paint, so that a chosen theme never flashes the other one.
(() => {
  const root = document.documentElement;

  function show(theme) {
    root.dataset.theme = theme;
    for (const button of document.querySelectorAll("[data-set-theme]")) {
      button.setAttribute("aria-pressed", button.dataset.setTheme === theme);
    }
    document.dispatchEvent(new Event("themechange"));
  }

  try {
    show(localStorage.getItem("theme") ?? "system");
  } catch {
    show("system"); // The browser refuses storage.
  }
  document.addEventListener("DOMContentLoaded", () => show(root.dataset.theme));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => show(root.dataset.theme));
  document.addEventListener("click", (event) => {
    const theme = event.target.closest("[data-set-theme]")?.dataset.setTheme;
    if (!theme) return;
    show(theme);
    localStorage.setItem("theme", theme);
  });
})();
