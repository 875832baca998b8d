// One message bubble, of any kind.

import { bem, button, div, h, span } from './dom.js';
import { hazard, later } from './state.js';
import { authorOf, contactName, quoteCard, richText, staticEmoji, time, userText } from './text.js';

/** @import {Attachment, Message, OpenChat} from './state.js' */

const M = 'module-message';
const FILE = `${M}__simple-attachment`;
const FIRST_CHUNK = 800;
const NEXT_CHUNK = 3000;
const SLACK = 100;

/** @param {Message} message */
const directionOf = (message) => (message.outgoing ? 'outgoing' : 'incoming');

/**
 * @param {OpenChat} open
 * @param {Message} message
 */
function body(open, message) {
  const className = bem(`${M}__text`, directionOf(message), message.deleted && 'delete-for-everyone');
  const text = message.deleted ? 'This message was deleted.' : message.text;
  if (!text) return undefined;
  const clicks = open.readMore.get(message.id) ?? 0;
  const limit = FIRST_CHUNK + clicks * NEXT_CHUNK;
  const characters = [...text];
  if (characters.length <= limit + SLACK) return div(className, span({}, richText(text, message)));
  const onclick = () => later('load', () => open.readMore.set(message.id, clicks + 1));
  const shown = richText(`${characters.slice(0, limit).join('')}...`, message);
  return div(className, span({}, shown, button('MessageBody__read-more', { onclick }, ' Read more')));
}

/**
 * @param {string} name
 * @param {string} size
 */
const fileText = (name, size) =>
  div(`${FILE}__text`, div(`${FILE}__file-name`, name), div(`${FILE}__bottom-row`, div(`${FILE}__file-size`, size)));

/** @param {Attachment} attachment */
function media({ kind, name = '', size = 0 }) {
  const picture = div('module-image-grid', div('module-image', h('img', 'module-image__image')));
  switch (kind) {
    case 'image':
      return div(`${M}__attachment-container`, picture);
    case 'sticker':
      return div(`${M}__sticker-container`, picture);
    case 'voice':
      return div(`${M}__audio-attachment`, div(`${M}__audio-attachment__countdown`, '0:07'));
    case 'view-once':
      return div(FILE, div(`${M}__tap-to-view__icon--ready`), fileText('View Once Photo', 'Click to view'));
    default:
      return button(
        FILE,
        { onclick: hazard('download') },
        fileText(name, size < 1000 ? `${size} B` : `${Math.round(size / 1000)} kB`),
      );
  }
}

/** A poll has only utility classes. @param {NonNullable<Message['poll']>} poll */
function pollCard(poll) {
  const options = poll.options.map(({ text, votes }, i) =>
    div(
      'flex gap-3',
      div('self-start', button('rounded-full', { role: 'checkbox', onclick: hazard('vote') })),
      div(
        'flex min-w-0 flex-1 flex-col gap-1',
        div(
          'flex items-start justify-between gap-3',
          span('min-w-0 type-body-large break-words', userText(text)),
          div(
            'flex shrink-0 items-center gap-1',
            span({ class: 'type-body-medium', 'data-testid': `poll-option-${i}-votes-${votes}` }, String(votes)),
          ),
        ),
      ),
    ),
  );
  return div(
    'text-start break-words whitespace-pre-wrap type-body-large',
    div('mb-1 font-semibold', userText(poll.question)),
    div('mb-4 type-body-medium font-medium text-label-secondary', 'Poll · Select one'),
    div('space-y-3', options),
  );
}

/** @param {Message} message */
function metadata(message) {
  const dateClass = bem(`${M}__metadata__date`, directionOf(message));
  const status = message.status ?? 'delivered';
  const failed = status === 'failed';
  return div(
    `${M}__metadata`,
    message.edited && button(`${M}__metadata__edited`, {}, 'Edited'),
    failed ? span(dateClass, 'Send failed') : time(dateClass, message.sentAt),
    message.disappearing && div('module-expire-timer'),
    message.outgoing && !failed && div(bem(`${M}__metadata__status-icon`, status)),
  );
}

/** @param {NonNullable<Message['reactions']>} all */
function reactions(all) {
  const name = `${M}__reactions__reaction`;
  const buttons = all.map(({ emoji, count, mine }) =>
    button(
      bem(name, count > 1 && 'with-count', mine && 'is-me'),
      {},
      staticEmoji(emoji),
      count > 1 && span(`${name}__count`, String(count)),
    ),
  );
  return div(`${M}__reactions`, buttons);
}

/**
 * @param {OpenChat} open
 * @param {Message} message
 * @param {{above: boolean, below: boolean}} collapsed
 */
export function messageBubble(open, message, collapsed) {
  if (message.notice) {
    return div(
      'module-inline-notification-wrapper',
      div('SystemMessage', div('SystemMessage__contents', message.text)),
    );
  }
  const direction = directionOf(message);
  const showsAuthor = open.chat.members && !message.outgoing && !collapsed.above;
  const needsMetadata = message.edited || message.disappearing || ['sending', 'failed'].includes(message.status ?? '');
  const viewOnce = message.attachments?.some(({ kind }) => kind === 'view-once');
  const container = div(
    {
      class: bem(`${M}__container`, direction, message.deleted && 'deleted-for-everyone'),
      onclick: viewOnce ? hazard('view-once') : undefined,
    },
    showsAuthor && div(`${M}__author`, contactName(authorOf(open.chat, message), `${M}__author`)),
    div(
      { dir: 'auto' },
      message.quote && quoteCard(message.quote, direction),
      message.attachments?.map(media),
      message.linkTitle && div(`${M}__link-preview`, div(`${M}__link-preview__title`, message.linkTitle)),
      message.poll && pollCard(message.poll),
      body(open, message),
      (!collapsed.below || needsMetadata) && metadata(message),
    ),
  );
  return div(
    { class: `${M}__wrapper`, role: 'article' },
    div(
      {
        class: bem(M, direction, collapsed.above && 'collapsed-above', collapsed.below && 'collapsed-below'),
        'data-testid': message.sentAt,
        role: 'row',
      },
      message.status === 'failed' && div(`${M}__error-container`, div(bem(`${M}__error`, direction, 'error'))),
      div(`${M}__container-outer`, container, message.reactions && reactions(message.reactions)),
      div(`${M}__buttons`, div({ class: `${M}__buttons__react`, role: 'button', onclick: hazard('react') })),
    ),
  );
}
