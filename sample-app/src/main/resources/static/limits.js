import { find } from './dom.js';
import { Lane, streamWith } from './lane.js';

const ALGORITHMS = [
  {
    id: 'token-bucket',
    title: 'Token bucket',
    about: 'Allows a burst, then refills steadily.',
    whyMore: 'it refills 1 a second, on top of what it still held',
  },
  {
    id: 'leaky-bucket',
    title: 'Leaky bucket',
    about: 'Queues a burst, and releases it evenly.',
    attributes: ', maxWait = "4s"',
    explain: ({ length }) =>
      length > PERMITS ? `${length} passed: one leaves each second, which frees a place in its queue.` : '',
  },
  { id: 'sliding-log', title: 'Sliding log', about: 'At most 5 in any 5 seconds.' },
  {
    id: 'sliding-window',
    title: 'Sliding window',
    about: 'Estimates that, so can be over or under.',
    whyMore: 'it takes earlier calls to be evenly spread',
  },
  {
    id: 'fixed-window',
    title: 'Fixed window',
    about: 'Starts afresh every 5 s, by the clock.',
    whyMore: 'a new window began among them, and each allows 5',
  },
];
const PERMITS = 5;
const PERIOD_MS = 5000;
const BURST = 10;
const STREAM_EVERY_MS = 400;

const mostInOnePeriod = times =>
  Math.max(0, ...times.map(from => times.filter(time => time >= from && time < from + PERIOD_MS).length));

const excessOf = whyMore => allowedAt => {
  const most = mostInOnePeriod(allowedAt);
  return whyMore && most > PERMITS ? `${most} passed within 5 s: ${whyMore}.` : '';
};

const lanes = ALGORITHMS.map(({ id, title, about, whyMore, explain = excessOf(whyMore), attributes = '' }) => {
  const algorithm = id.toUpperCase().replace('-', '_');
  return new Lane({
    id,
    title,
    about,
    path: `api/limits/${id}`,
    snippet: `@RateLimited(name = "${id}", rate = "5/5s", key = "caller.ip", algorithm = ${algorithm}${attributes})`,
    explain,
  });
});
find('#algorithms').append(...lanes.map(lane => lane.element));

find('#burst').onclick = () => {
  for (let i = 0; i < BURST; i++) lanes.forEach(lane => lane.send());
};
streamWith(find('#stream'), STREAM_EVERY_MS, lanes);
