// Starts the page and gives the Go side its handle on it, `standin`.

import { watchInput } from './activity.js';
import { app } from './app.js';
import { find, patch } from './dom.js';
import { editLast, setDraft } from './editor.js';
import { addMessage, checkViewportSoon, scroller } from './history.js';
import { unreadBadge } from './leftpane.js';
import { changeView, onGlobalKey, openChat, switchTab } from './navigate.js';
import { search } from './search.js';
import { stageFiles } from './send.js';
import { chatById, onChange, render, resetState, settled, state } from './state.js';

/** @import {Message, Scenario} from './state.js' */
/** @typedef {{name: string, target: string, text: string, on: boolean, pixels: number, message?: Partial<Message>}} Action */

const FOREIGN_HTML = 'foreign-html';
const DRAFT_AGE_MS = 1000;

const chatList = () => find('.module-conversation-list');

function opened() {
  if (!state.open) throw new Error('no chat is open');
  return state.open;
}

/**
 * One entry for each constructor in actions.go.
 * @type {Record<string, (action: Action) => unknown>}
 */
const actions = {
  deliver({ target, message = {} }) {
    const chat = chatById(target);
    if (!message.outgoing && !message.notice) {
      chat.unread += 1;
      chat.typing = false;
    }
    addMessage(chat, message, false);
  },
  contactTyping: ({ target, on }) => (chatById(target).typing = on),
  readOnPhone: ({ target }) => (chatById(target).unread = 0),
  focus: ({ on }) => (state.activity.focused = on),
  hide: ({ on }) => (state.activity.focused &&= !on),
  input: () => (state.activity.inputAt = performance.now()),
  idle: () => (state.activity.inputAt = -Infinity),
  openChat: ({ target }) => openChat(target ? chatById(target) : undefined),
  type: ({ text }) => setDraft(opened(), opened().chat.draft + text),
  stageReply: () => (opened().chat.replyTo = opened().chat.messages.at(-1)),
  stageFile: ({ text }) => stageFiles(opened().chat, [new File(["the owner's file"], text)]),
  editLast: () => editLast(opened()),
  largeComposer: ({ on }) => (opened().large = on),
  showDetails: ({ on }) => (opened().details = on),
  switchTab: ({ target }) => switchTab(target),
  search: ({ text }) => search(text),
  chooseFolder: ({ target }) => changeView({ folder: target }),
  filterUnread: ({ on }) => changeView({ unreadFilter: on }),
  showArchive: ({ on }) => changeView({ archive: on }),
  narrow: ({ on }) => changeView({ narrow: on }),
  scrollList: ({ pixels }) => chatList()?.scrollTo(0, pixels),
  scrollTimeline: ({ pixels }) => scroller()?.scrollTo(0, pixels),
  switchChatOnInput: ({ target }) => (state.switchOnInput = chatById(target).id),
};

const standin = {
  /** @param {Scenario} scenario */
  reset(scenario) {
    resetState(scenario);
    for (const chat of state.chats.filter(({ draft }) => draft !== '')) {
      chat.draftAt = (chat.messages.at(-1)?.sentAt ?? Date.now()) + DRAFT_AGE_MS;
    }
    document.body.replaceChildren();
    render();
  },

  /** @param {string} html */
  showHTML(html) {
    resetState({ screen: FOREIGN_HTML, delays: state.delays });
    document.body.innerHTML = html;
  },

  /** In a window on the owner's desktop, their own clicks give the focus. */
  followRealFocus() {
    addEventListener('pointerdown', () => (state.activity.focused = true));
    addEventListener('blur', () => (state.activity.focused = false));
  },

  /** @param {Action} action */
  async act(action) {
    await actions[action.name](action);
    render();
    await settled();
  },

  async view() {
    await settled();
    return {
      tab: state.tab,
      chatId: state.open?.chat.id ?? '',
      search: state.query,
      folder: state.folder,
      unreadFilter: state.unreadFilter,
      archive: state.archive,
      listScroll: Math.round(chatList()?.scrollTop ?? 0),
      timelineScroll: Math.round(scroller()?.scrollTop ?? 0),
      dialog: state.dialog,
    };
  },

  /** @param {string} id */
  async chat(id) {
    await settled();
    const chat = chatById(id);
    return {
      unread: chat.unread,
      markedUnread: Boolean(chat.markedUnread),
      draft: chat.draft,
      stagedReply: Boolean(chat.replyTo),
      stagedFiles: chat.files.map(({ name }) => name),
      editing: Boolean(chat.editing),
    };
  },

  async record() {
    await settled();
    return state.record;
  },
};

onChange(() => {
  if (state.screen === FOREIGN_HTML) return;
  patch(document.body, app());
  const unread = unreadBadge(state.chats);
  const title = unread > 0 ? `Signal (${unread})` : 'Signal';
  if (document.title !== title) document.title = title;
  checkViewportSoon();
});
watchInput(checkViewportSoon);
document.addEventListener('keydown', onGlobalKey);
addEventListener('resize', render);
Object.assign(globalThis, { standin });
render();
