import { call, load } from './api.js';
import { find, fromTemplate, setText } from './dom.js';

const PRODUCT = 'api/products/1';
const EVENTS_SHOWN = 5;

// Adds a line that says that the request is waiting, and then what came of it.
async function log(action, request, describe) {
  const event = fromTemplate('#event');
  const show = (kind, ...text) => {
    event.dataset.kind = kind;
    setText(event.querySelector('.badge'), kind);
    event.querySelector('.text').replaceChildren(...text);
  };
  show('waiting', action);
  find('#events').prepend(event);
  find('#events').children[EVENTS_SHOWN]?.remove();

  const reply = await request;
  if (reply.ok) show(...describe(reply));
  else if (reply.status === 429)
    show('refused', `No reads are left. Try again in ${reply.headers.get('Retry-After')} s.`);
  else show('failed', reply.problem);
  setText(event.querySelector('.time'), `${Math.round(reply.millis)} ms`);
}

// The name stands apart, so that right-to-left text does not turn the rest of the line around.
const label = ({ name, price }) => [
  Object.assign(document.createElement('bdi'), { textContent: name }),
  `, €${price.toFixed(2)}`,
];
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

find('#read').onclick = () =>
  log('Reading…', call(PRODUCT), ({ body, headers }) => {
    const left = Number(headers.get('RateLimit').match(/;r=(\d+)/)[1]);
    return [
      headers.get('X-Source') === 'store' ? 'loaded' : 'cached',
      ...label(body),
      ` (${counted(left, 'read')} left)`,
    ];
  });

find('#stampede').onclick = () =>
  log('Sending the crowd…', call(`${PRODUCT}/stampede`, 'POST'), ({ body }) => [
    'stampede',
    `${body.callers} callers on an empty cache, ${counted(body.loads, 'load')}`,
  ]);

// The server alone checks the form, so it gets the text as it was typed.
const form = find('#edit');
form.onsubmit = event => {
  event.preventDefault();
  log('Saving…', call(PRODUCT, 'PUT', Object.fromEntries(new FormData(form))), ({ body }) => [
    'invalidated',
    'SQL saved ',
    ...label(body),
  ]);
};

const stored = await load(`${PRODUCT}/stored`, 'The product', find('#edit-note'));
form.elements.name.value = stored.name;
form.elements.price.value = stored.price.toFixed(2);
form.querySelector('fieldset').disabled = false;
