// Light or dark: the system's, until the user chooses.

import { effect, signal } from "@preact/signals";

const KEY = "notelith-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function wanted(): boolean {
  const chosen = localStorage.getItem(KEY);
  return chosen ? chosen === "dark" : system.matches;
}

export const isDark = signal(wanted());
system.addEventListener("change", () => {
  isDark.value = wanted();
});
effect(() => {
  document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
});

export function toggleTheme(): void {
  // Choosing what the system has goes back to following it.
  if (isDark.value === system.matches) localStorage.setItem(KEY, isDark.value ? "light" : "dark");
  else localStorage.removeItem(KEY);
  isDark.value = wanted();
}
