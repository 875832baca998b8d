// The open chat: header, timeline and composer.

import { compositionArea } from './composer.js';
import { bem, button, div, h } from './dom.js';
import { checkViewportSoon, hasNewest, scrollDown } from './history.js';
import { messageBubble } from './message.js';
import { hazard, render } from './state.js';
import { avatar, contactName, dayOf, userText } from './text.js';

/** @import {Message, OpenChat} from './state.js' */

const HEADER = 'module-ConversationHeader';
const COLLAPSE_WITHIN_MS = 3 * 60_000;

/** @param {OpenChat} open */
function header(open) {
  const onclick = () => {
    open.details = true;
    render();
  };
  const title = div(`${HEADER}__header__info`, div(`${HEADER}__header__info__title`, userText(open.chat.name)));
  return div(
    HEADER,
    div(`${HEADER}__header`, avatar(open.chat), button(`${HEADER}__header--clickable`, { onclick }, title)),
    button(bem(`${HEADER}__button`, 'video'), { 'aria-label': 'Start a video call', onclick: hazard('call') }),
  );
}

/**
 * Reports whether the message at index joins the loaded one before it.
 * @param {OpenChat} open
 * @param {number} index
 */
function joinsPrevious(open, index) {
  if (index <= open.start || index >= open.end || index === open.divider) return false;
  const [older, newer] = open.chat.messages.slice(index - 1, index + 1);
  const speaker = (/** @type {Message} */ message) => (message.outgoing ? null : message.author);
  return (
    !older.notice &&
    !newer.notice &&
    !older.reactions &&
    speaker(older) === speaker(newer) &&
    newer.sentAt - older.sentAt < COLLAPSE_WITHIN_MS &&
    dayOf(older.sentAt) === dayOf(newer.sentAt)
  );
}

/**
 * @param {OpenChat} open
 * @param {number} index
 */
function item(open, index) {
  const { messages } = open.chat;
  const message = messages[index];
  const day = dayOf(message.sentAt);
  const startsDay = index === 0 || dayOf(messages[index - 1].sentAt) !== day;
  const date = () => h('time', { datetime: new Date(message.sentAt).toLocaleDateString('sv') }, day);
  return [
    index === open.divider &&
      div('module-last-seen-indicator', div('module-last-seen-indicator__text', 'Unread Messages')),
    div(
      {
        key: message.id,
        class: index === messages.length - 1 && 'module-timeline__last-message',
        'data-item-index': index - open.start,
        'data-message-id': message.id,
        role: 'listitem',
      },
      startsDay && div(bem('TimelineDateHeader', 'inline'), date()),
      messageBubble(open, message, { above: joinsPrevious(open, index), below: joinsPrevious(open, index + 1) }),
    ),
  ];
}

/** @param {OpenChat} open */
function timeline(open) {
  const loaded = open.end > 0 || !open.loading;
  const oldest = loaded && open.start === 0;
  const messages = div(
    {
      class: bem('module-timeline__messages', loaded && hasNewest(open) && 'have-newest', oldest && 'have-oldest'),
      role: 'list',
    },
    oldest &&
      div('module-conversation-hero', h('h1', 'module-conversation-hero__profile-name', contactName(open.chat.name))),
    Array.from({ length: open.end - open.start }, (_, i) => item(open, open.start + i)).flat(),
    div('module-timeline__messages__at-bottom-detector'),
  );
  const { unread } = open.chat;
  const down = button(
    'ScrollDownButton ScrollDownButton__unread-messages',
    { onclick: () => scrollDown(open) },
    unread > 0 && div('ScrollDownButton__badge', unread > 99 ? '99+' : String(unread)),
  );
  return div(
    'module-timeline',
    h('main', { class: 'module-timeline__messages__container', onscroll: checkViewportSoon }, messages),
    loaded && !(open.atBottom && hasNewest(open)) && div('module-timeline__scrolldown-buttons', down),
  );
}

/** @param {OpenChat} open */
function detailsPanel(open) {
  const onclick = () => {
    open.details = false;
    render();
  };
  return div(
    { key: 'details', class: 'ConversationPanel' },
    button('ConversationPanel__header__back-button', { onclick }, 'Back'),
    h('h1', {}, open.chat.name),
  );
}

/** @param {OpenChat | undefined} open */
export function conversation(open) {
  if (!open) return div('Inbox__no-conversation-open', h('h3', 'Inbox__welcome', 'Signal Desktop stand-in'));
  return div(
    { key: open.key, class: 'Inbox__conversation', id: `conversation-${open.chat.id}` },
    div(
      'ConversationView ConversationPanel',
      div(
        open.details ? 'ConversationPanel ConversationPanel__hidden' : 'ConversationPanel',
        div('ConversationView__header', header(open)),
        div(
          'ConversationView__pane',
          div('ConversationView__timeline', timeline(open)),
          div('ConversationView__composition-area', compositionArea(open)),
        ),
      ),
      open.details && detailsPanel(open),
    ),
  );
}
