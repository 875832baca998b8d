// One caller's turn at the page: waiting for the owner, noting the view, and
// the guards that every click and scroll passes.

import { find, Problem, profile, settings } from './dom.js';
import { chatTitle, inChat, inLeftPane, leftPane, listView, openChatId, readRow, rowOf, selectedTab, timelineAnchor } from './look.js';

/** @import {Anchor, ChatRef, ListView, Row} from './look.js' */

/**
 * The view as the turn found it.
 * @typedef {object} Found
 * @property {HTMLElement} [tab]
 * @property {Element | null} focus
 * @property {ListView} list
 * @property {number} [listScroll]
 * @property {ChatRef} [chat] its id is empty if none was open
 * @property {Anchor} [anchor]
 */

/** How long the app may take over one step. */
export const STEP_MS = 8000;
const POLL_MS = 4;
/** How long to look for input when the page has not been watched before. */
const FIRST_LOOK_MS = 2000;

const owner = { watchedSince: performance.now(), inputAt: -Infinity, pressedAt: -Infinity };

/** @param {string} id */
const newTurn = (id) => ({
  id,
  /** Stops the step in progress. */
  cancelled: false,
  /** The host makes a hidden page believe that it has focus, since it would not load otherwise. */
  emulated: false,
  /** @type {Found | undefined} is set before the first change */
  found: undefined,
  claimedAt: 0,
  hadFocus: false,
  /** While set, the owner's return stops the work. */
  yields: true,
  /** @type {Map<string, Row>} every row seen, as last seen */
  rows: new Map(),
  /** @type {string[]} the chats that the gate lets the app mark as read */
  mayMark: [],
  /** What the turn last put in the search box. */
  query: '',
  /** The chat that the turn last opened or scrolled, and whether it stays open. */
  visited: '',
  keep: false,
  /** The chat whose composer holds text or files that must not stay. */
  composing: '',
  /** @type {Blob[][]} the parts of each file to attach */
  files: [],
});

export const turn = newTurn('');

/** @param {string} id */
export const beginTurn = (id) => Object.assign(turn, newTurn(id));

export function watchOwner() {
  for (const type of ['keydown', 'mousedown', 'mousemove', 'touchstart', 'wheel']) {
    const note = (/** @type {Event} */ event) => {
      if (!event.isTrusted) return;
      owner.inputAt = performance.now();
      if (type !== 'mousemove') owner.pressedAt = owner.inputAt;
    };
    addEventListener(type, note, { capture: true, passive: true });
  }
}

/** Reports whether the owner has pressed anything since the turn's first change. */
export const ownerTookOver = () => owner.pressedAt > turn.claimedAt;

export const hasFocus = () => (turn.emulated ? Boolean(turn.found) && owner.inputAt > turn.claimedAt : document.hasFocus());

function ownerIsWorking() {
  const now = performance.now();
  const justArrived = now - owner.watchedSince < Math.min(FIRST_LOOK_MS, settings.idleAfter);
  return hasFocus() && (justArrived || now - owner.inputAt < settings.idleAfter);
}

function checkpoint() {
  if (turn.cancelled) throw new Problem('cancelled');
  if (!turn.found || !turn.yields) return;
  if (ownerTookOver() || (hasFocus() && (!turn.hadFocus || owner.inputAt > turn.claimedAt))) throw new Problem('busy');
}

/**
 * Returns the test's first truthy result, or undefined when the time is up.
 * @template T
 * @param {number} ms
 * @param {() => T} test
 * @returns {Promise<T | undefined>}
 */
export async function within(ms, test) {
  const end = performance.now() + ms;
  for (let late = false; ; ) {
    checkpoint();
    const result = test();
    if (result) return result;
    // One more look after the time is up lets a page that was starved of CPU catch up.
    if (late) return undefined;
    late = performance.now() >= end;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** @param {number} ms */
export const pause = (ms) => within(ms, () => false);

/**
 * @template T
 * @param {string} what finishes the sentence "Signal did not ..."
 * @param {() => T} test
 */
export async function until(what, test) {
  const result = await within(STEP_MS, test);
  if (!result) throw new Problem('stuck', what);
  return result;
}

/** Notes the parts of the view that were out of sight until now. Call it before changing them. */
export function noteView() {
  const { found } = turn;
  if (!found) return;
  const list = listView();
  found.list.archive ??= list.archive;
  found.list.query ??= list.query;
  found.list.folder ??= list.folder;
  found.list.unreadOnly ??= list.unreadOnly;
  found.listScroll ??= inLeftPane(profile.List)?.scrollTop;
  if (!found.chat && (leftPane() || openChatId())) {
    found.chat = { id: openChatId(), name: chatTitle() };
    found.anchor = timelineAnchor();
    lastSeenRow(openChatId());
  }
}

/** Comes before every change to the view. */
export async function claim() {
  if (turn.found) {
    checkpoint();
    return;
  }
  if (!(await within(settings.busyWait, () => !ownerIsWorking()))) throw new Problem('busy');
  if (find(profile.Dialog)) throw new Problem('dialog');
  if (document.hidden && !turn.emulated) throw new Problem('hidden');
  turn.hadFocus = hasFocus();
  turn.claimedAt = performance.now();
  turn.found = { tab: selectedTab(), focus: document.activeElement, list: {} };
  noteView();
}

/** @param {string} id */
export function lastSeenRow(id) {
  const element = rowOf(id);
  if (element) turn.rows.set(id, readRow(element));
  return turn.rows.get(id);
}

/** Reports whether opening or scrolling the chat would mark it as read. @param {string} id */
export function wouldMark(id) {
  const row = lastSeenRow(id);
  const isOpen = id === openChatId();
  if (row?.markedUnread && !isOpen) return true;
  return hasFocus() && (row ? row.unread > 0 : !isOpen || Boolean(inChat(profile.ChatUnread)));
}

/** @param {string} id */
export const mustStayUnread = (id) => id !== '' && !turn.mayMark.includes(id) && wouldMark(id);

/**
 * The app takes even a script's click or key for the owner's, and marks the open chat as read if it has focus.
 * @param {HTMLElement} element
 */
export function press(element) {
  if (mustStayUnread(openChatId())) throw new Problem('unread-open');
  element.click();
}

/**
 * Sets the offset directly: a wheel event would mark messages as read even without focus.
 * @param {HTMLElement} element
 * @param {number} top
 */
export function setScroll(element, top) {
  element.scrollTo({ top, behavior: 'instant' });
  element.dispatchEvent(new Event('scroll'));
}

/**
 * Replaces a field's content as typing would, but with no key that the app could act on.
 * Real key events would also leave the page believing for good that it has focus.
 * @param {HTMLElement} field
 * @param {string} text
 */
export function replaceText(field, text) {
  field.focus({ preventScroll: true });
  if (document.activeElement !== field) throw new Problem('stuck', 'let its text field take the cursor');
  if (field instanceof HTMLInputElement) field.select();
  else getSelection()?.selectAllChildren(field);
  document.execCommand(text === '' ? 'delete' : 'insertText', false, text);
}

/**
 * Presses a key together with Ctrl, or Cmd on macOS.
 * @param {Element} target
 * @param {KeyboardEventInit} key
 */
export function pressShortcut(target, key) {
  const modifier = navigator.platform.startsWith('Mac') ? { metaKey: true } : { ctrlKey: true };
  target.dispatchEvent(new KeyboardEvent('keydown', { ...key, ...modifier, bubbles: true, cancelable: true }));
}
