// The rows of the chat list.

import { unreadMessages } from './activity.js';
import { bem, button, div, h, span } from './dom.js';
import { openChat } from './navigate.js';
import { state } from './state.js';
import { authorOf, avatar, contactName, isolate, labelOf, OWNER, richText, time, userText } from './text.js';

/** @import {Child} from './dom.js' */
/** @import {Chat, Message} from './state.js' */

const ROW = 'module-conversation-list__item--contact-or-conversation';
const NAME = `${ROW}__content__header__name`;
const DATE = `${ROW}__content__header__date`;
const PREVIEW = `${ROW}__content__message__text`;
const INDICATOR = `${ROW}__unread-indicator`;

/** @type {Record<string, string>} */
const MEDIA_PREVIEWS = {
  file: '📎 File',
  image: '📷 Photo',
  sticker: 'Sticker message',
  voice: '🎤 Voice Message',
  'view-once': '📷 View-once Photo',
};

/** @param {Chat} chat */
const lastMessageAt = (chat) => chat.messages.at(-1)?.sentAt ?? 0;

/** @param {Chat} chat */
const showsDraft = (chat) => chat.draft !== '' && (chat.draftAt ?? 0) >= lastMessageAt(chat);

/** The time by which the list sorts. @param {Chat} chat */
export const activeAt = (chat) => (showsDraft(chat) ? (chat.draftAt ?? 0) : lastMessageAt(chat));

/** @param {Message | undefined} message */
function summary(message) {
  if (message?.poll) return `📊 Poll: ${message.poll.question}`;
  return message?.text ?? MEDIA_PREVIEWS[message?.attachments?.[0].kind ?? ''] ?? '';
}

/** @param {Chat} chat */
function indicators(chat) {
  if (chat.unread === 0 && !chat.markedUnread) return undefined;
  const mentioned = unreadMessages(chat).some((message) => message.mentions?.includes(OWNER));
  return div(
    `${ROW}__content__unread-indicators`,
    mentioned && div(bem(INDICATOR, 'unread-mentions'), div(`${INDICATOR}--unread-mentions__icon`)),
    chat.unread > 0
      ? div(bem(INDICATOR, 'unread-messages'), String(chat.unread))
      : div(bem(INDICATOR, 'marked-unread')),
  );
}

/**
 * @param {Chat} chat
 * @returns {Child[] | undefined} what stands in place of the last message, if anything does
 */
function previewOverride(chat) {
  if (chat.barrier === 'blocked') return [span(`${PREVIEW}__blocked`, 'Blocked')];
  if (chat.barrier === 'request') return [span(`${PREVIEW}__message-request`, 'Message Request')];
  if (chat.typing) {
    const dots = ['first', 'second', 'third'].map((nth) => div(bem('module-typing-animation__dot', nth)));
    return [div('module-typing-animation', dots)];
  }
  if (showsDraft(chat)) return [span(`${PREVIEW}__draft-prefix`, 'Draft:'), span({}, richText(chat.draft))];
  if (chat.messages.at(-1)?.deleted) return [span(`${PREVIEW}__deleted-for-everyone`, 'This message was deleted.')];
  return undefined;
}

/** @param {Chat} chat */
function preview(chat) {
  const override = previewOverride(chat);
  const last = chat.messages.at(-1);
  const className = bem(PREVIEW, 'always-full-size');
  if (override || !last) return [div(className, override)];
  const sender = chat.members && !last.notice && authorOf(chat, last).split(' ')[0];
  const byline = sender ? [span('MessageBody__author', userText(sender)), ': '] : [];
  return [
    div(className, span({}, byline, richText(summary(last).replaceAll('\n', ' '), last))),
    last.outgoing && div(bem(`${PREVIEW}__status-icon`, last.status ?? 'delivered')),
  ];
}

/**
 * @param {Chat} chat
 * @param {boolean} isHit a search hit never looks selected
 */
export function chatRow(chat, isHit) {
  const news = `${chat.unread} new ${chat.unread === 1 ? 'message' : 'messages'}`;
  const last = isolate(summary(chat.messages.at(-1)));
  const name = contactName(chat.name, `${NAME}__contact-name`);
  if (chat.noteToSelf) name.children.push(span('ContactModal__official-badge'));
  return button(
    bem(ROW, !isHit && state.open?.chat === chat && 'is-selected', 'is-button'),
    {
      'aria-label': `Chat with ${labelOf(chat)}, ${news}, last message: ${last}.`,
      'data-id': chat.id,
      'data-testid': chat.serviceId,
      onclick: () => openChat(chat),
    },
    div(`${ROW}__avatar-container`, avatar(chat), indicators(chat)),
    div(
      `${ROW}__content`,
      div(
        `${ROW}__content__header`,
        div(NAME, name, chat.muted && div(`${NAME}__mute-icon`)),
        activeAt(chat) > 0 && time(DATE, activeAt(chat)),
      ),
      div(`${ROW}__content__message`, preview(chat), indicators(chat)),
    ),
  );
}

/** @param {string} text */
function snippet(text) {
  const at = Math.max(0, text.toLowerCase().indexOf(state.query.trim().toLowerCase()));
  const end = at + state.query.trim().length;
  const context = 60;
  return [
    ...richText((at > context ? '...' : '') + text.slice(Math.max(0, at - context), at)),
    span('MessageTextRenderer__formatting--keywordHighlight', h('strong', {}, text.slice(at, end))),
    ...richText(text.slice(end, end + context) + (text.length > end + context ? '...' : '')),
  ];
}

/**
 * A message hit looks like a chat, but its data-id is the message's.
 * @param {Chat} chat
 * @param {Message} message
 */
export function messageRow(chat, message) {
  const author = authorOf(chat, message);
  const from = message.outgoing ? 'You' : contactName(author);
  const to = message.outgoing || chat.members ? contactName(chat.name) : 'You';
  return button(
    bem(ROW, 'is-button'),
    {
      'aria-label': `Go to chat with ${isolate(author)}`,
      'data-id': message.id,
      onclick: () => openChat(chat, message),
    },
    div(`${ROW}__avatar-container`, avatar(chat)),
    div(
      `${ROW}__content`,
      div(`${ROW}__content__header`, div(NAME, span({}, from, ' to ', to)), time(DATE, message.sentAt)),
      div(`${ROW}__content__message`, div(PREVIEW, snippet(message.text ?? ''))),
    ),
  );
}
