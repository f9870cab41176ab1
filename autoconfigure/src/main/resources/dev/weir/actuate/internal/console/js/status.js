// What the top of every page says about the application, Redis and this console.
import { whyReadOnly } from './actions.js';
import { SIGNED_OUT } from './api.js';
import { find, h, show } from './dom.js';
import { counted, time } from './format.js';

export function redisOf({ primaries, problem, redisProblem }) {
  if (!primaries) return { state: 'Not used', tone: '', about: 'Limits and caches are in this node’s memory' };
  const down = primaries.filter(primary => primary.breaker === 'open');
  if (down.length === primaries.length)
    return { state: 'Down', tone: 'bad', about: down[0]?.problem ?? 'No primary is known' };
  if (down.length)
    return {
      state: 'Partly down',
      tone: 'bad',
      about: `${down.map(primary => primary.address).join(', ')}: ${down[0].problem}`,
    };
  if (problem ?? redisProblem) return { state: 'Failing', tone: 'bad', about: problem ?? redisProblem };
  return {
    state: 'Up',
    tone: 'good',
    about: primaries.length === 1 ? primaries[0].address : `${primaries.length} primaries`,
  };
}

function alertOf(all, failure, answeredAt) {
  if (failure === SIGNED_OUT) return h('p.bad', `${failure} `, h('a', { href: location.pathname }, 'Sign in again'));
  if (failure)
    return h('p.bad', h('b', failure), answeredAt && ` These figures are from ${time(answeredAt)}.`, ' Trying again…');
  if (!all) return null;
  const redis = redisOf(all);
  const silent = all.nodes.filter(node => !node.answering).length;
  if (redis.tone === 'bad') {
    return h(
      'p.bad',
      h('b', `Redis is ${redis.state.toLowerCase()}.`),
      ' Limits follow their failure policy, and a change may not reach all nodes.',
      all.problem && [' These figures are from ', h('bdi', all.nodes[0].name), ' alone.'],
    );
  }
  return (
    silent > 0 &&
    h('p.warn', h('b', `No answer from ${counted(silent, 'node')}.`), ' These figures are from the others.')
  );
}

// all is the allNodes of the latest answer, and failure says why there has been none since.
export function showStatus(all, failure, answeredAt) {
  const redis = all && !failure && redisOf(all);
  show(find('#alerts'), alertOf(all, failure, answeredAt));
  show(
    find('#pills'),
    whyReadOnly && h('li.warn', { title: whyReadOnly }, 'Read-only'),
    redis && h('li', { class: redis.tone || 'unused' }, `Redis ${redis.state.toLowerCase()}`),
    failure
      ? h('li.bad', 'Not live')
      : all &&
          h(
            'li',
            { class: all.complete ? 'good' : 'warn' },
            `Live from ${counted(all.nodes.filter(node => node.answering).length, 'node')}`,
          ),
  );
}
