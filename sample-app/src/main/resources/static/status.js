import { call, poll } from './api.js';
import { find, setText } from './dom.js';

const IN_MEMORY = 'Every limit is a bucket in memory, whatever its algorithm, and geo search does not work.';
const NOTICES = {
  up: '',
  down: `Redis is not answering, so no product is cached. ${IN_MEMORY}`,
  off: `The application runs without Redis. ${IN_MEMORY}`,
  unknown: 'The application is not answering. Is it still running?',
};

poll(async () => {
  const reply = await call('api/redis');
  const redis = reply.ok ? reply.body : 'unknown';
  document.body.dataset.redis = redis;
  setText(find('#notice'), NOTICES[redis]);
});
