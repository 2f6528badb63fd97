// Light or dark. The page follows the system until the reader chooses.

const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
if (localStorage.getItem("theme")) root.dataset.theme = localStorage.getItem("theme");

export function toggleTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : system.matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
}

/** Call a function when the page's colours have changed, for what is painted on a canvas. */
export function onThemeChange(react) {
  system.addEventListener("change", react);
  new MutationObserver(react).observe(root, { attributeFilter: ["data-theme"] });
}
