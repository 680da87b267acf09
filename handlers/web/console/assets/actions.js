// A button or form with data-call="METHOD URL" calls the API. Beside that it may have:
//   data-body     the JSON to send; a form, and a button within one, send its fields (see form.js)
//   data-confirm  what to tell before acting; data-reason says whether a reason is optional or required
//   data-dry-run  the field in which a dry run counts; data-confirm can show it, and nothing that it has not counted is acted on
//   data-requeue  the message to ask about before it is queued again
//   data-once     on a form: the same fields are sent under one idempotency key
//   data-secret   which secret of the answer to show
//   data-preview  where to show the request that the answer describes
//   data-done     what to say afterwards, and data-then where to go; {name} is a field of the answer, and {name|noun} counts
//   data-result   names the function in results.js that says it instead
// The nearest data-etag is the version that the page shows, and the server refuses the change if that is stale.
import { bodyOf, encode } from './form.js';
import { refresh } from './live.js';
import { $, ask, busy, call, count, goTo, on, toast, withReason } from './page.js';
import { requeueQuestion } from './requeue.js';
import { results } from './results.js';
import { settle } from './unsaved.js';

const fill = (text, answer, escape = String) =>
  text?.replace(/\{(\w+)(?:\|(\w+))?\}/g, (_, name, noun) => (noun ? count(answer[name], noun) : escape(answer[name])));

const once = 'It is shown only once, so copy it now.';
const verifies = 'The receiver checks each delivery with it.';
const secrets = {
  // Only a receiver of webhooks checks signatures.
  secret: ({ kind = 'https', secret }) => ['https', 'power-automate'].includes(kind) && { title: 'The signing secret', text: `${verifies} ${once}`, value: secret },
  generated: ({ secret }) => ({ title: 'The signing secret', text: verifies, value: secret }),
  token: ({ token }) => ({ title: 'The token', text: `Give it to the subscriber. ${once}`, value: token }),
  url: ({ url }) => ({
    title: 'The portal link',
    text: 'It signs in as the subscriber, once and within an hour. Opened in this browser, it ends your own session.',
    value: url,
  }),
};

function showRequest(place, { method, url, headers, body }) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  Object.assign(place, { textContent: [`${method} ${url}`, ...lines, '', body].join('\n'), hidden: false });
}

// confirm resolves to the fields that the answer adds to the request, or to null if there is to be no action.
async function confirm({ dataset }, label, dryRun) {
  if (!dataset.confirm) return {};
  const trial = dataset.dryRun && (await dryRun());
  if (trial && !trial[dataset.dryRun]) {
    await ask({ title: 'Nothing to do', text: 'Nothing matches.' });
    return null;
  }
  const { warnings = [], option, fields } = dataset.requeue ? await requeueQuestion(dataset.requeue) : {};
  const text = [trial ? fill(dataset.confirm, trial) : dataset.confirm, ...warnings].join('\n\n');
  const reason = await ask({ title: `${label}?`, text, option, yes: label, reason: dataset.reason });
  return reason === null ? null : { reason: reason || undefined, through: trial?.through, selection: trial?.selection, ...fields?.() };
}

// last is the latest request of a form with data-once. Any other action makes the same fields a new request.
let last = null;

function attemptOf({ dataset }, body) {
  const request = dataset.call + encode(body);
  if (!('once' in dataset)) return (last = {});
  // crypto.randomUUID is missing on plain http.
  if (last?.request !== request) last = { request, key: `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}` };
  return last;
}

async function act(element, label, body) {
  const { dataset } = element;
  const [method, url] = dataset.call.split(' ');
  const attempt = attemptOf(element, body);
  const conditions = { etag: element.closest('[data-etag]')?.dataset.etag, key: attempt.key };
  const send = more => call(method, url, method === 'GET' ? undefined : encode({ ...body, ...more }), conditions);
  const confirmed = await confirm(element, label, () => send({ dry_run: true }));
  if (confirmed === null) return;
  const answer = await withReason(confirmed.reason, why => send({ ...confirmed, reason: why ?? body.reason }));
  if (answer === null) return;
  if (element.closest('form')) settle(element.closest('form'));
  if (dataset.preview) return showRequest($(dataset.preview), answer);
  const secret = secrets[dataset.secret]?.(answer);
  if (secret) await ask(secret);
  const done = dataset.result ? await results[dataset.result](answer) : fill(dataset.done, answer);
  if (dataset.then) return goTo(fill(dataset.then, answer, encodeURIComponent), done);
  toast(done ?? '');
  await refresh(true);
}

export function startActions() {
  on('click', 'button[data-call]', (button, event) => {
    event.preventDefault();
    const { body } = button.dataset;
    const ownForm = !body && button.closest('form:not([data-call], [data-filters])');
    busy(button, () => act(button, button.textContent, ownForm ? bodyOf(ownForm) : JSON.parse(body ?? '{}')));
  });
  on('submit', 'form[data-call]', (form, event) => {
    event.preventDefault();
    busy(form, () => act(form, form.querySelector('button').textContent, bodyOf(form)));
  });
}
