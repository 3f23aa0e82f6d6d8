// Reads the document's address, and recognises the browser's own page for a load that has failed.

/** Matches the address of one of Firefox's own pages for a load that has failed. */
const FIREFOX_ERROR_PAGE = /^about:(\w+error|blocked|\w+crashed)/;

export const isErrorPage = () =>
  FIREFOX_ERROR_PAGE.test(document.documentURI) || location.protocol === 'chrome-error:';

/**
 * Returns the document's URL. On Firefox's error page, `location` has the URL that could not be
 * loaded, and an assertion on that URL must not pass. So the error page's own address is returned.
 */
export const documentUrl = () =>
  FIREFOX_ERROR_PAGE.exec(document.documentURI)?.[0] ?? location.href;
