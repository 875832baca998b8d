// The left pane: search box, folders, and the inbox, archive or search results.

import { bem, button, div, h, span } from './dom.js';
import { virtualList } from './list.js';
import { changeView, openChat } from './navigate.js';
import { activeAt, chatRow, messageRow } from './row.js';
import { search } from './search.js';
import { hazard, state } from './state.js';
import { isolate, userText } from './text.js';

/** @import {Item} from './list.js' */
/** @import {Chat} from './state.js' */

const ROW_HEIGHT = 76;
const HEADER_HEIGHT = 40;

const searching = () => !state.archive && state.query.trim() !== '';

/** @param {Chat} chat */
const passesFilter = (chat) => !state.unreadFilter || chat.unread > 0 || chat.markedUnread;

/** @param {Chat[]} chats */
const newestFirst = (chats) => chats.toSorted((a, b) => activeAt(b) - activeAt(a));

/** The unread count of the window title and the folders. @param {Chat[]} chats */
export function unreadBadge(chats) {
  return chats
    .filter((chat) => !chat.muted && !chat.archived)
    .reduce((sum, chat) => sum + (chat.unread || Number(chat.markedUnread ?? false)), 0);
}

/** @param {string} name empty for all chats */
function folderChats(name) {
  const folder = state.folders.find((candidate) => candidate.name === name);
  return state.chats.filter((chat) => !chat.archived && (!folder || folder.chatIds.includes(chat.id)));
}

/**
 * @param {Chat[]} chats
 * @returns {Item[]}
 */
const chatItems = (chats) =>
  chats.map((chat) => ({ key: chat.id, height: ROW_HEIGHT, draw: () => chatRow(chat, searching()) }));

/**
 * @param {string} title
 * @param {Item[]} items
 * @returns {Item[]}
 */
function section(title, items) {
  const draw = () => div({ class: 'module-conversation-list__item--header', 'aria-label': title }, title);
  return items.length > 0 ? [{ key: title, height: HEADER_HEIGHT, draw }, ...items] : [];
}

/** @returns {Item[]} */
function archiveItem() {
  const count = state.chats.filter((chat) => chat.archived).length;
  const name = 'module-conversation-list__item--archive-button';
  const draw = () =>
    button(
      name,
      { 'aria-label': 'Archived Chats', onclick: () => changeView({ archive: true }) },
      span(`${name}__text`, 'Archived Chats'),
      span(`${name}__archived-count`, String(count)),
    );
  return count > 0 && !state.folder ? [{ key: 'archive', height: ROW_HEIGHT, draw }] : [];
}

const chatHits = () => newestFirst((state.hits.chats ?? []).filter(passesFilter));

/** @returns {Item[]} */
function items() {
  if (state.archive) return chatItems(newestFirst(state.chats.filter((chat) => chat.archived)));
  if (searching()) {
    const messages = (state.unreadFilter ? [] : (state.hits.messages ?? [])).map(({ chat, message }) => ({
      key: message.id,
      height: ROW_HEIGHT,
      draw: () => messageRow(chat, message),
    }));
    return [...section('Chats', chatItems(chatHits())), ...section('Messages', messages)];
  }
  const chats = folderChats(state.folder).filter(passesFilter);
  if (state.unreadFilter) return section('Filtered by Unread', chatItems(newestFirst(chats)));
  const pinned = chatItems(chats.filter((chat) => chat.pinned));
  const others = chatItems(newestFirst(chats.filter((chat) => !chat.pinned)));
  return [...section('Pinned', pinned), ...(pinned.length > 0 ? section('Chats', others) : others), ...archiveItem()];
}

function searchHeader() {
  const input = h('input', {
    class: 'module-SearchInput__input LeftPaneSearchInput__input',
    type: 'text',
    placeholder: 'Search',
    value: state.query,
    oninput: (event) => search(event.target.value),
    onkeydown: (event) => {
      const [first] = chatHits();
      if (event.key === 'Enter' && first) openChat(first);
    },
  });
  return div(
    'NavSidebarSearchHeader',
    div(
      'module-SearchInput__container LeftPaneSearchInput__container',
      input,
      state.query !== '' &&
        button('module-SearchInput__cancel LeftPaneSearchInput__cancel', { onclick: () => search('') }),
    ),
    button(
      'LeftPaneSearchInput__FilterButton',
      { 'aria-pressed': String(state.unreadFilter), onclick: () => changeView({ unreadFilter: !state.unreadFilter }) },
      span('LeftPaneSearchInput__FilterLabel', 'Filter by unread'),
    ),
  );
}

/** @param {string} name empty for all chats */
function folderButton(name) {
  const unread = unreadBadge(folderChats(name));
  return button(
    'rounded-full',
    { role: 'radio', 'aria-checked': String(state.folder === name), onclick: () => changeView({ folder: name }) },
    span('truncate', name ? userText(name) : 'All chats'),
    unread > 0 && span('relative', span({ 'aria-hidden': 'true' }, String(unread))),
  );
}

function archiveHeader() {
  const name = 'module-left-pane__header__contents';
  return div(
    name,
    button(`${name}__back-button`, { 'aria-label': 'Back to inbox', onclick: () => changeView({ archive: false }) }),
    div(`${name}__text`, 'Archived Chats'),
  );
}

function inboxHeader() {
  return div(
    'NavSidebar__Header',
    h('h1', 'NavSidebar__HeaderTitle', 'Chats'),
    button(
      'NavSidebar__ActionButton',
      { onclick: hazard('new-chat') },
      span('NavSidebar__ActionButtonLabel', 'New chat'),
    ),
  );
}

export function leftPane() {
  const shown = items();
  const hasControls = !state.archive && !state.narrow;
  const hasFolders = hasControls && !searching() && state.folders.length > 0;
  const finished = searching() ? state.hits.messages !== undefined : state.unreadFilter && !state.archive;
  const empty = finished && shown.length === 0;
  const emptyText = searching() ? `No results for "${isolate(state.query)}"` : 'No unread chats';
  const list = virtualList([state.archive, state.folder, state.unreadFilter, state.query].join(), shown);
  const pane = h(
    'nav',
    'module-left-pane',
    div('module-left-pane__header', state.archive && archiveHeader()),
    state.archive && div('module-left-pane__archive-helper-text', 'These chats are archived.'),
    hasControls && searchHeader(),
    hasFolders && div({ role: 'group' }, ['', ...state.folders.map(({ name }) => name)].map(folderButton)),
    empty && div('module-left-pane__no-search-results', div({}, emptyText)),
    div('module-left-pane__list--measure', !empty && div('module-left-pane__list', list)),
  );
  return div(
    { id: 'LeftPane' },
    div(
      { class: bem('NavSidebar', state.narrow && 'narrow'), role: 'navigation' },
      !state.archive && inboxHeader(),
      div('NavSidebar__Content', pane),
      div('ToastManager', state.toast !== '' && div('Toast', div('Toast__content', state.toast))),
    ),
  );
}
