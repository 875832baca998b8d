// Names, bodies and times, drawn in the ways that make textContent wrong.

import { bem, div, h, span } from './dom.js';
import { state } from './state.js';

/** @import {VNode} from './dom.js' */
/** @import {Chat, Message} from './state.js' */

export const OWNER = 'Morgan Owner';
const EMOJI = /(\p{RGI_Emoji})/v;

/** @param {string} text */
export const isolate = (text) => `\u2068${text}\u2069`;

/**
 * Splits text into plain runs and whatever draw makes of each emoji.
 * @param {string} text
 * @param {(emoji: string) => VNode} draw
 */
export function withEmoji(text, draw = inlineEmoji) {
  return text.split(EMOJI).map((part, i) => (i % 2 ? draw(part) : part));
}

/** @param {string} emoji */
function inlineEmoji(emoji) {
  return h(
    'svg',
    { role: 'none', class: 'FunInlineEmoji', viewBox: '0 0 64 64', 'data-emoji-value': emoji },
    h(
      'foreignObject',
      { width: 64, height: 64 },
      span({ class: 'FunEmojiSelectionText', 'aria-hidden': 'true' }, emoji),
      span({ class: 'FunInlineEmoji__Image', role: 'img' }),
    ),
  );
}

/** @param {string} emoji */
export const staticEmoji = (emoji) =>
  div({ class: bem('FunStaticEmoji', 'Size16'), role: 'img', 'data-emoji-value': emoji });

/** @param {string} text */
export const userText = (text) => span({ dir: 'auto' }, withEmoji(isolate(text)));

/**
 * @param {string} name
 * @param {string} [extraClass]
 */
export const contactName = (name, extraClass = '') =>
  span({ class: `module-contact-name ${extraClass}`.trim(), dir: 'auto' }, withEmoji(name));

/**
 * @param {Chat} chat
 * @param {Message} message
 */
export const authorOf = (chat, message) => (message.outgoing ? 'You' : (message.author ?? chat.name));

/** Note to Self goes by the owner's name in labels. @param {Chat} chat */
export const labelOf = (chat) => isolate(chat.noteToSelf ? OWNER : chat.name);

/** @param {Chat} chat */
export function avatar(chat) {
  const icon = chat.members ? 'group' : chat.noteToSelf && 'note-to-self';
  const initials = chat.name.split(' ', 2).map((word) => [...word][0]);
  return div(
    { class: 'module-Avatar', 'aria-label': `Avatar for contact ${labelOf(chat)}` },
    div(
      bem('module-Avatar__contents', 'A100'),
      icon
        ? div(bem('module-Avatar__icon', icon))
        : div({ class: 'module-Avatar__label', 'aria-hidden': 'true' }, initials.join('')),
    ),
  );
}

/** @param {string} text */
function lines(text) {
  return text.split('\n').flatMap((line, i) => [i > 0 && h('br', {}), ...withEmoji(line)]);
}

/**
 * Draws text with the mentions and spoiler of its message.
 * @param {string} text
 * @param {Partial<Message>} message
 * @returns {VNode[]}
 */
export function richText(text, message = {}) {
  const marks = [message.spoiler, ...(message.mentions ?? []).map((name) => `@${name}`)];
  const mark = marks.find((candidate) => candidate && text.includes(candidate));
  if (!mark) return text ? [span('', lines(text))] : [];
  const at = text.indexOf(mark);
  return [
    ...richText(text.slice(0, at), message),
    mark === message.spoiler ? spoiler(mark) : span('', mention(mark.slice(1))),
    ...richText(text.slice(at + mark.length), message),
  ];
}

/** @param {string} text */
function spoiler(text) {
  return span(
    { class: 'MessageTextRenderer__formatting--spoiler', 'aria-label': 'Spoiler', 'aria-expanded': 'false' },
    span({ 'aria-hidden': 'true' }, span('MessageTextRenderer__formatting--invisible', lines(text))),
  );
}

/** @param {string} name */
function mention(name) {
  const chat = state.chats.find((other) => (other.noteToSelf ? OWNER : other.name) === name);
  return span(
    { class: 'MessageBody__at-mention', role: 'link', 'data-id': chat?.id ?? '', 'data-title': name },
    h('bdi', {}, `@${name}`),
  );
}

const clock = new Intl.DateTimeFormat('en-US', { timeStyle: 'short' });
const calendar = new Intl.DateTimeFormat('en-US', { dateStyle: 'medium' });

/** @param {number} at */
export const dayOf = (at) => calendar.format(at);

/**
 * @param {string} className
 * @param {number} at
 */
export function time(className, at) {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  let label = dayOf(at);
  if (minutes < 1) label = 'Now';
  else if (minutes < 60) label = `${minutes}m`;
  else if (minutes < 24 * 60) label = clock.format(at);
  return h('time', { class: className, datetime: new Date(at).toISOString() }, label);
}

/**
 * @param {{author: string, text: string}} quote
 * @param {string} variant
 * @param {VNode} [closeButton]
 */
export function quoteCard(quote, variant, closeButton) {
  return div(
    'module-quote__container',
    h(
      'button',
      { class: bem('module-quote', variant), type: 'button' },
      div(
        'module-quote__primary',
        div('module-quote__primary__author', contactName(quote.author)),
        div('module-quote__primary__text', span({}, richText(quote.text))),
      ),
      closeButton,
    ),
  );
}
