import { call, fromTemplate } from './api.js';

const PRODUCT = 'api/products/1';
const EVENTS_SHOWN = 5;

function show(reply, describe) {
  const [kind, text] = reply.ok ? describe(reply.body)
    : reply.status === 429
      ? ['refused', `Reads are limited to 20 a minute. Try again in ${reply.headers.get('Retry-After')} s.`]
      : ['failed', reply.problem];
  const event = fromTemplate('#event');
  event.dataset.kind = kind;
  event.querySelector('.badge').textContent = kind;
  event.querySelector('.text').textContent = text;
  event.querySelector('.time').textContent = `${Math.round(reply.millis)} ms`;
  const events = document.querySelector('#events');
  events.prepend(event);
  events.children[EVENTS_SHOWN]?.remove();
}

const label = product => `${product.name}, €${product.price.toFixed(2)}`;

document.querySelector('#read').onclick = async () => {
  const reply = await call(PRODUCT);
  show(reply, product => [reply.headers.get('X-Source') === 'store' ? 'loaded' : 'cached', label(product)]);
};

document.querySelector('#stampede').onclick = async () => {
  show(await call(`${PRODUCT}/stampede`, 'POST'), ({ callers, loads }) =>
    ['stampede', `${callers} callers on an empty cache, ${loads} ${loads === 1 ? 'load' : 'loads'}`]);
};

document.querySelector('#edit').onsubmit = async event => {
  event.preventDefault();
  const form = new FormData(event.target);
  const reply = await call(PRODUCT, 'PUT', { name: form.get('name'), price: Number(form.get('price')) });
  show(reply, product => ['invalidated', `Saved ${label(product)}`]);
};
