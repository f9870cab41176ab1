const ROOT = location.origin + location.pathname;
const TIMEOUT_S = 15;

export const SIGNED_OUT = 'You are no longer signed in.';

// Servers and Spring Security refuse these characters in a path, even with a percent sign.
const escaped = name => name.replace(/[%/;\\~]/g, found => `~${found.charCodeAt(0).toString(16)}`);

export const pathOf = (kind, name) => `/${kind}/${encodeURIComponent(escaped(name))}`;

const given = fields => Object.entries(fields).filter(([, value]) => value !== undefined && value !== '');

// Never throws. With no answer the status is 0, and after a redirect, as to a login page, it is 401.
async function send(method, path, fields, headers) {
  const query = method === 'POST' ? '' : String(new URLSearchParams(given(fields)));
  try {
    const response = await fetch(ROOT + path + (query && `?${query}`), {
      method,
      cache: 'no-store',
      redirect: 'manual',
      headers: {
        Accept: 'application/json',
        'Content-Type': 'application/json',
        'X-Requested-With': 'XMLHttpRequest',
        ...headers,
      },
      body: method === 'POST' ? JSON.stringify(Object.fromEntries(given(fields))) : undefined,
      signal: AbortSignal.timeout(TIMEOUT_S * 1000),
    });
    const status = response.type === 'opaqueredirect' ? 401 : response.status;
    const body = await (response.headers.get('Content-Type')?.includes('json') ? response.json() : response.text());
    // Spring's own error page has an error field too, and beside it a status.
    const own = body.status === undefined ? body.error : undefined;
    return { ok: response.ok, status, body, isWeirs: own !== undefined, problem: own ?? problemOf(status) };
  } catch (error) {
    const problem =
      error.name === 'TimeoutError'
        ? `The application gave no answer in ${TIMEOUT_S} s.`
        : 'The application gave no answer.';
    return { ok: false, status: 0, problem };
  }
}

function problemOf(status) {
  return status === 401
    ? SIGNED_OUT
    : status === 403
      ? 'You are not allowed to do this.'
      : `The answer was HTTP ${status}.`;
}

export const read = (path, fields = {}) => send('GET', path, fields);

// Gives the reply with an outcome: 'done', 'pending' until Redis is back, 'failed' if nothing changed, or 'unknown'.
export async function change(method, path, fields) {
  const page = await send('GET', '', {}, { Accept: 'text/html' });
  if (!page.ok) return { ...page, outcome: 'failed' };
  let reply;
  for (const headers of csrfHeaders(page.body)) {
    reply = await send(method, path, fields, headers);
    if (reply.status !== 401 && reply.status !== 403) break;
  }
  return { ...reply, outcome: outcomeOf(reply) };
}

function outcomeOf({ ok, status, isWeirs }) {
  if (ok) return status === 202 ? 'pending' : 'done';
  return (status >= 400 && status < 500) || (status === 502 && isWeirs) ? 'failed' : 'unknown';
}

// Returns the headers to try. The token comes from a fresh page, as it changes with the session. Where scripts can read it
// from a cookie, Spring Security mostly wants it in that form.
function csrfHeaders(html) {
  const page = new DOMParser().parseFromString(html, 'text/html');
  const [header, token] = ['csrf-header', 'csrf-token'].map(name => page.querySelector(`meta[name=${name}]`)?.content);
  const cookie = header === 'X-XSRF-TOKEN' && document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
  return header ? [cookie, token].filter(Boolean).map(value => ({ [header]: value })) : [{}];
}
