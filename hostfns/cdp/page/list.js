// The left pane: choosing a list, scrolling through it, and searching.

import { find, Problem, profile } from './dom.js';
import { fieldReader } from './extract.js';
import { allChatsFolder, folders, indexOfSlot, inLeftPane, isChatRow, leftPane, listEndMounted, listName } from './look.js';
import { listStartMounted, listView, readRow, rowElements, rowOf, searchBox, slots } from './look.js';
import { claim, hasFocus, noteView, pause, press, replaceText, setScroll, turn, until, within } from './turn.js';

/** @import {Fields, Reader} from './extract.js' */
/** @import {ChatRef, ListView, Row} from './look.js' */
/** @typedef {Row & {fields: object, pinned: boolean, archived: boolean, fuzzy?: boolean}} Listed */

/** Hits in message text come later than chats, and nothing says that there will be none. */
const MESSAGE_SEARCH_MS = 800;
/** Long enough for the app to draw what it has just been told. */
export const DRAW_MS = 20;

/** A half-made group or a search within one chat is no list of chats, and could not be put back. */
function assertChatList() {
  if (inLeftPane(profile.OtherTask)) throw new Problem('other-task');
}

export async function showChatsTab() {
  const tab = find(profile.ChatsTab);
  if (!tab || tab.ariaSelected === 'true') return;
  await claim();
  // The click would bring back a chat that may be unread.
  if (hasFocus()) throw new Problem('other-tab');
  press(tab);
  await until('show its Chats tab', () => inLeftPane(profile.List) ?? inLeftPane(profile.NoResults));
  noteView();
}

/**
 * @param {() => HTMLElement | null | undefined} control
 * @param {string} what
 * @param {() => boolean} done
 */
async function operate(control, what, done) {
  assertChatList();
  if (done()) return;
  await claim();
  const element = control();
  if (!element) throw new Problem('stuck', what);
  press(element);
  await until(what, done);
  await pause(DRAW_MS);
  noteView();
}

/** @param {string} query */
export async function setQuery(query) {
  if ((searchBox()?.value ?? query) === query) return;
  assertChatList();
  await claim();
  replaceText(await until('show its search box', searchBox), query);
  turn.query = query;
  await pause(DRAW_MS);
  noteView();
  if (query.trim() === '') return;
  await until('finish searching', () => !inLeftPane(profile.Searching) && (inLeftPane(profile.NoResults) ?? rowElements()[0]));
}

export function leaveArchive() {
  return operate(() => inLeftPane(profile.ArchiveBack), 'leave the archive', () => !listView().archive);
}

/** @param {boolean} on */
const filterUnread = (on) =>
  operate(() => inLeftPane(profile.UnreadFilter), 'switch its unread filter', () => (listView().unreadOnly ?? on) === on);

/** @param {number} index */
const chooseFolder = (index) => operate(() => folders()[index], 'switch folders', () => (listView().folder ?? index) === index);

async function showInbox() {
  await leaveArchive();
  await setQuery('');
  await filterUnread(false);
  await chooseFolder(allChatsFolder());
}

/** Reports whether there is an archive. */
export async function showArchive() {
  if (listView().archive) return true;
  await showInbox();
  const button = () => inLeftPane(profile.ArchiveButton);
  if (!button() && !(await scan(button))) return false;
  await operate(button, 'show the archive', () => Boolean(listView().archive));
  return true;
}

/** @param {ListView} want */
export async function showList(want) {
  if (want.archive) {
    await showArchive();
    return;
  }
  await leaveArchive();
  if (want.folder !== undefined && want.folder !== listView().folder) {
    await setQuery('');
    await chooseFolder(want.folder);
  }
  await filterUnread(want.unreadOnly ?? false);
  await setQuery(want.query ?? '');
}

/** The list's height is an estimate that grows, so one jump can fall short. @param {number} top */
export async function scrollList(top) {
  const list = inLeftPane(profile.List);
  if (!list || Math.abs(list.scrollTop - top) < 1) return;
  await claim();
  for (let reached = -1; reached !== list.scrollTop && Math.abs(list.scrollTop - top) >= 1; ) {
    reached = list.scrollTop;
    setScroll(list, top);
    await pause(DRAW_MS);
  }
}

/**
 * Moves through the list from its top until look finds something, and reports whether it did.
 * @param {() => unknown} look
 */
async function scan(look) {
  if (!listStartMounted()) await scrollList(0);
  await until('scroll its chat list', listStartMounted);
  while (!look()) {
    if (listEndMounted()) return false;
    await claim();
    const last = slots().at(-1);
    const index = indexOfSlot(last);
    const list = inLeftPane(profile.List);
    if (list && last) setScroll(list, last.offsetTop);
    await until('scroll its chat list', () => indexOfSlot(slots().at(-1)) > index || listEndMounted());
  }
  return true;
}

/**
 * Returns the mounted rows. Pinned ones have no mark: they lie between the list's two headings.
 * @param {Reader} read
 * @returns {Listed[]}
 */
function mountedRows(read) {
  assertChatList();
  if (!inLeftPane(profile.List) && !inLeftPane(profile.NoResults)) throw new Problem('markup', 'list');
  const name = listName();
  const all = slots();
  const headings = all.filter((slot) => find(profile.ListHeading, slot)).map(indexOfSlot);
  const pinnedEnd = headings.find((index) => index > 1) ?? (headings.length > 0 ? Infinity : 0);
  const rows = all.flatMap((slot) => {
    const element = find(profile.Row, slot);
    if (!element) return [];
    const row = readRow(element);
    turn.rows.set(row.id, row);
    const pinned = (name === 'inbox' || name === 'folder') && indexOfSlot(slot) < pinnedEnd;
    return [{ ...row, pinned, archived: name === 'archive', fields: read(element) }];
  });
  const unknown = name === 'search' ? rows.length === 0 : !rows.some((row) => row.serviceId);
  const others = headings.length + (inLeftPane(profile.ArchiveButton) ? 1 : 0);
  const emptyForNow = inLeftPane(profile.Searching) ?? inLeftPane(profile.NoResults);
  if (unknown && all.length > others && !emptyForNow) throw new Problem('markup', 'row');
  return rows;
}

/** @param {Reader} read */
async function allRows(read) {
  /** @type {Map<string, Listed>} */
  const rows = new Map();
  await scan(() => mountedRows(read).forEach((row) => rows.has(row.id) || rows.set(row.id, row)));
  if (listStartMounted()) return [...rows.values()];
  // A message that came meanwhile has moved its chat to the top, perhaps from a part not yet seen.
  await scan(() => true);
  const top = mountedRows(read);
  for (const { id } of top) rows.delete(id);
  return [...top, ...rows.values()];
}

/** @param {string} text */
const folded = (text) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/** Reports whether the app has a search box, which a narrow pane lacks. @param {string} query */
async function search(query) {
  await leaveArchive();
  if (!searchBox()) return false;
  await filterUnread(false);
  await setQuery(query);
  return true;
}

/**
 * @param {string} query
 * @param {boolean} messages
 * @param {Reader} read
 */
async function searchRows(query, messages, read) {
  const fuzzy = (/** @type {Listed} */ row) => !folded(row.name).includes(folded(query));
  if (!(await search(query))) {
    if (messages) throw new Problem('narrow');
    return (await wholeLists(true, true, read)).filter((row) => !fuzzy(row));
  }
  if (messages) await within(MESSAGE_SEARCH_MS, () => inLeftPane(profile.NoResults) ?? !rowElements().every(isChatRow));
  const enough = !messages && listStartMounted() && !rowElements().every(isChatRow);
  const rows = enough ? mountedRows(read) : await allRows(read);
  return rows.map((row) => ({ ...row, fuzzy: fuzzy(row) }));
}

/**
 * @param {boolean | undefined} inbox
 * @param {boolean | undefined} archive
 * @param {Reader} read
 */
async function wholeLists(inbox, archive, read) {
  if (inbox) await showInbox();
  const rows = inbox ? await allRows(read) : [];
  return archive && (await showArchive()) ? [...rows, ...(await allRows(read))] : rows;
}

/**
 * @param {{inbox?: boolean, archive?: boolean, search?: string, messages?: boolean, fields?: Fields, only?: string[]}} query
 *   only, if given, lists the rows whose fields may be read
 */
export async function listChats({ inbox, archive, search: text, messages = false, fields, only }) {
  await showChatsTab();
  if (!leftPane()) throw new Problem('markup', 'left_pane');
  const readFields = fieldReader(fields, Boolean(only));
  /** @type {Reader} */
  const read = (row) => (!only || only.includes(row.getAttribute('data-id') ?? '') ? readFields(row) : {});

  let rows;
  let showing = listName();
  let complete = true;
  if (text) {
    rows = await searchRows(text, messages, read);
    showing = 'search';
  } else if (inbox || archive) {
    rows = await wholeLists(inbox, archive, read);
    showing = inbox ? 'inbox' : 'archive';
  } else {
    rows = mountedRows(read);
    complete = listStartMounted() && listEndMounted();
  }
  return {
    title: document.title,
    showing,
    complete,
    chats: rows.filter((row) => row.serviceId),
    hits: messages ? rows.filter((row) => !row.serviceId) : [],
  };
}

/** Mounts a chat's row, wherever it is. @param {ChatRef} chat */
export async function revealRow({ id, name }) {
  assertChatList();
  const row = () => rowOf(id);
  if (row()) return;
  if (name && (await search(name)) && (await scan(row))) return;
  await showInbox();
  if ((await scan(row)) || ((await showArchive()) && (await scan(row)))) return;
  throw new Problem('gone');
}
