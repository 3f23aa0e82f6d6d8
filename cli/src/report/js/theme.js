// The report's Dark button. The browser keeps the reader's choice for later visits.

import { byId } from './elements.js';

const THEME_KEY = 'mendwright-theme';

/**
 * Runs `use` on the browser's storage. A browser may deny that, and the choice then lasts only for
 * this visit.
 * @type {(use: (storage: Storage) => string | null | void) => string | null | void}
 */
const withStorage = use => {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
};

export function setUpThemeButton() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  let chosen = withStorage(storage => storage.getItem(THEME_KEY));
  const isDark = () => (chosen ? chosen === 'dark' : system.matches);
  const apply = () => {
    byId('theme').ariaPressed = String(isDark());
    document.documentElement.style.colorScheme = chosen ?? '';
  };
  system.onchange = apply;
  byId('theme').onclick = () => {
    const other = (chosen = isDark() ? 'light' : 'dark');
    withStorage(storage => storage.setItem(THEME_KEY, other));
    apply();
  };
  apply();
}
