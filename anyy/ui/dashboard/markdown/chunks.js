// Code is drawn and coloured a few lines at a time, so that a long block never stalls the page.

const CHUNK = /(?:[^\n]*\n){1,40}/g;

export function chunksOf(text) {
  return `${text}\n`.match(CHUNK);
}
