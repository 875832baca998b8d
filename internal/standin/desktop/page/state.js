// The app's data and view state, and the clock that changes them.

/**
 * The first three types mirror scenario.go.
 * @typedef {{kind: string, name?: string, size?: number}} Attachment
 *
 * @typedef {object} Message
 * @property {string} id
 * @property {number} sentAt
 * @property {boolean} [outgoing]
 * @property {string} [author]
 * @property {string} [text]
 * @property {string[]} [mentions]
 * @property {string} [spoiler]
 * @property {{author: string, text: string}} [quote]
 * @property {Attachment[]} [attachments]
 * @property {string} [linkTitle]
 * @property {{emoji: string, count: number, mine?: boolean}[]} [reactions]
 * @property {{question: string, options: {text: string, votes: number}[]}} [poll]
 * @property {boolean} [edited]
 * @property {boolean} [deleted]
 * @property {boolean} [disappearing]
 * @property {boolean} [notice]
 * @property {string} [status]
 *
 * @typedef {object} Chat
 * @property {string} id
 * @property {string} serviceId
 * @property {string} name
 * @property {string[]} [members]
 * @property {Message[]} messages
 * @property {number} unread
 * @property {boolean} [markedUnread]
 * @property {boolean} [noteToSelf]
 * @property {boolean} [pinned]
 * @property {boolean} [muted]
 * @property {boolean} [archived]
 * @property {boolean} [typing]
 * @property {string} draft
 * @property {string} [barrier]
 * @property {string} [sendStatus]
 * @property {number} [draftAt] when the chat was left with a changed draft
 * @property {StagedFile[]} files
 * @property {Message} [replyTo]
 * @property {Message} [editing]
 * @property {number} [leftAt] index of the message to which the chat was scrolled
 *
 * @typedef {{name: string, image: boolean, size: number, content: string}} StagedFile
 * @typedef {'switch' | 'load' | 'search' | 'deliver'} Delay
 *
 * @typedef {object} Scenario
 * @property {Partial<Chat>[]} [chats]
 * @property {{name: string, chatIds: string[]}[]} [folders]
 * @property {Record<Delay, number>} delays nanoseconds
 * @property {string} [screen]
 *
 * @typedef {object} OpenChat What is lost when the open chat unmounts.
 * @property {Chat} chat
 * @property {number} key
 * @property {number} start index of the oldest loaded message
 * @property {number} end index past the newest loaded message
 * @property {boolean} loading
 * @property {boolean} atBottom
 * @property {Map<string, number>} readMore clicks by message id
 * @property {number} [divider] index of the message under the unread divider
 * @property {boolean} [scrolledDown]
 * @property {boolean} [editorLoaded]
 * @property {boolean} [draftChanged]
 * @property {boolean} [typingSent]
 * @property {boolean} [sending]
 * @property {boolean} [jammed] text with a carriage return went in: it looks fine but does not send
 * @property {boolean} [large]
 * @property {boolean} [details]
 * @property {Suggestions} [suggestions]
 *
 * @typedef {{kind: 'emoji' | 'mention', typed: string, entries: {label: string, text: string}[]}} Suggestions
 * @typedef {{chatId: string, text: string, files: {name: string, content: string}[], replyTo: string, edits: string}} Send
 */

/** @param {Scenario} scenario */
function initialState(scenario) {
  return {
    screen: scenario.screen ?? '',
    delays: scenario.delays,
    folders: scenario.folders ?? [],
    chats: /** @type {Chat[]} */ (
      (scenario.chats ?? []).map((chat) => ({ messages: [], draft: '', files: [], ...chat }))
    ),
    tab: 'Chats',
    folder: '',
    unreadFilter: false,
    archive: false,
    narrow: false,
    query: '',
    /** @type {{chats?: Chat[], messages?: {chat: Chat, message: Message}[]}} */
    hits: {},
    list: { key: '', scrollTop: 0, backward: false, measured: 0 },
    /** @type {OpenChat | undefined} */
    open: undefined,
    dialog: false,
    toast: '',
    switchOnInput: '',
    activity: { focused: false, inputAt: -Infinity, wheelAt: -Infinity },
    record: {
      /** @type {Send[]} */
      sends: [],
      /** @type {{chatId: string, messageId: string}[]} */
      receipts: [],
      /** @type {string[]} */
      typing: [],
      /** @type {string[]} */
      marksCleared: [],
      /** @type {string[]} */
      hazards: [],
    },
  };
}

export let state = initialState({
  screen: 'loading',
  delays: { switch: 0, load: 0, search: 0, deliver: 0 },
});

/** @type {Set<ReturnType<typeof setTimeout>>} */
const timers = new Set();
const changes = new EventTarget();
let serial = 0;

/** Returns a number that no earlier call returned. */
export const nextSerial = () => ++serial;

/** @param {Scenario} scenario */
export function resetState(scenario) {
  timers.forEach(clearTimeout);
  timers.clear();
  state = initialState(scenario);
  for (const chat of state.chats) {
    for (const message of chat.messages.splice(0)) append(chat, message);
  }
}

/**
 * Adds a message to a chat's history, with an id and a time if it lacks them.
 * @param {Chat} chat
 * @param {Partial<Message>} partial
 */
export function append(chat, partial) {
  const message = {
    id: `019c0000-0000-7000-8000-${nextSerial().toString(16).padStart(12, '0')}`,
    sentAt: Math.max(Date.now(), (chat.messages.at(-1)?.sentAt ?? 0) + 1),
    ...partial,
  };
  chat.messages.push(message);
  return message;
}

/** @param {string} id */
export function chatById(id) {
  const chat = state.chats.find((candidate) => candidate.id === id);
  if (!chat) throw new Error(`no chat has the id ${id}`);
  return chat;
}

/** @param {() => void} listener */
export const onChange = (listener) => changes.addEventListener('change', listener);

/** Redraws the page at once. */
export const render = () => changes.dispatchEvent(new Event('change'));

/**
 * Makes a change after one of the scenario's delays, then redraws.
 * @param {Delay} delay
 * @param {() => void} change
 */
export function later(delay, change) {
  const timer = setTimeout(() => {
    timers.delete(timer);
    change();
    render();
  }, state.delays[delay] / 1e6);
  timers.add(timer);
}

/** Resolves once no delayed change is left and a visible page has drawn the last one. */
export async function settled() {
  do {
    await new Promise((resolve) => {
      if (document.hidden) setTimeout(resolve, 5);
      else requestAnimationFrame(() => setTimeout(resolve));
    });
  } while (timers.size > 0);
}

/**
 * Returns a click listener that records something no program should do.
 * @param {string} name
 */
export const hazard = (name) => () => state.record.hazards.push(name);

/** @param {string} text */
export function showToast(text) {
  const shownIn = state;
  shownIn.toast = text;
  render();
  setTimeout(() => {
    shownIn.toast = '';
    render();
  }, 8000);
}
