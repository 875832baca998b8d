// What a signed-in page adds to plain forms and links: live updates, keys, and
// a guard against clicks that were meant for something else.

import { remember, update } from './update.js';

/** How long a button ignores clicks after it has appeared or moved, in milliseconds. */
const settleTime = 600;

/** A draft that is under way can end with no change to the outbox, so a page that shows one looks again. */
const lookAgain = 3000;

/** @type {WeakMap<Element, {top: number, timer: number}>} */
const guarded = new WeakMap();

/** Cards come and go by themselves, so the next Approve can slide under a finger that is already falling. */
function guardMovedButtons() {
  for (const button of document.querySelectorAll('[data-guarded]')) {
    const top = Math.round(button.getBoundingClientRect().top + scrollY);
    const before = guarded.get(button);
    if (before?.top === top) continue;
    clearTimeout(before?.timer);
    button.setAttribute('aria-disabled', 'true');
    guarded.set(button, { top, timer: setTimeout(() => button.removeAttribute('aria-disabled'), settleTime) });
  }
}

/** @param {SubmitEvent} event */
function submitOnce(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.hasAttribute('aria-busy') || event.submitter?.hasAttribute('aria-disabled')) {
    event.preventDefault();
  } else if (form.method === 'post') {
    form.setAttribute('aria-busy', 'true');
  }
}

/** @param {boolean} offline */
function showOffline(offline) {
  document.getElementById('offline')?.toggleAttribute('hidden', !offline);
  guardMovedButtons();
}

let newestRefresh = 0;

async function refresh() {
  const turn = ++newestRefresh;
  try {
    const response = await fetch(location.href, { headers: { 'X-Refresh': '1' } });
    if (response.status === 401) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (turn !== newestRefresh) return;
    update(page);
    showOffline(false);
    if (document.querySelector('[data-unfinished]')) setTimeout(() => turn === newestRefresh && !document.hidden && refresh(), lookAgain);
  } catch {
    showOffline(true);
  }
}

/** @type {EventSource | undefined} */
let changes;

/** Only a visible tab listens, since a browser has six connections for all its tabs. */
function listenWhileVisible() {
  changes?.close();
  if (document.hidden) return;
  changes = new EventSource('changes');
  changes.onmessage = changes.onerror = refresh;
}

/** @param {number} step */
function moveAmongCards(step) {
  const cards = [...document.querySelectorAll('article')];
  const current = cards.findIndex((card) => card.contains(document.activeElement));
  cards[Math.max(0, current + step)]?.focus();
}

/** @param {Element | null} [except] */
function closeMenus(except) {
  for (const menu of document.querySelectorAll('.menu[open]')) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector('summary')?.focus();
    menu.removeAttribute('open');
  }
}

/**
 * No single key approves anything.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  if (event.key === 'Escape') closeMenus();
  const typing = /** @type {Element} */ (event.target).matches('input, select');
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === 'j') moveAmongCards(1);
  if (event.key === 'k') moveAmongCards(-1);
  if (/^[1-9]$/.test(event.key)) document.getElementById('nav')?.querySelectorAll('a')[Number(event.key) - 1]?.click();
}

localStorage.setItem('home', new URL('approvals', location.href).pathname);
remember();
guardMovedButtons();
listenWhileVisible();
document.addEventListener('visibilitychange', listenWhileVisible);
document.addEventListener('submit', submitOnce);
document.addEventListener('keydown', onKey);
document.addEventListener('click', (event) => closeMenus(/** @type {Element} */ (event.target).closest('.menu')));
