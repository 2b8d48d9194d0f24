// Light or dark: the system's, unless the user chose the other.

const KEY = 'theme';
const { dataset } = document.documentElement;

export function restoreTheme() {
  const chosen = localStorage.getItem(KEY);
  if (chosen) dataset.theme = chosen;
}

export function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
  dataset.theme = next;
  if (next !== system) return localStorage.setItem(KEY, next);
  localStorage.removeItem(KEY);
  delete dataset.theme;
}
