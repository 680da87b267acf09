// What the other scripts share. Text reaches the page only through textContent.
export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
export const { root } = document.body.dataset;

// on listens at the document, so that it outlasts the parts that are replaced.
export function on(type, selector, handle) {
  document.addEventListener(type, event => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

const lineEnds = { crlf: '\r\n', cr: '\r' };

// textOf gives a text area's text the line ends that data-line-end names, since the browser makes them all LF.
export const textOf = area => area.value.replaceAll('\n', lineEnds[area.dataset.lineEnd] ?? '\n');

export function localTime(date) {
  const two = n => String(n).padStart(2, '0');
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())} ${two(date.getHours())}:${two(date.getMinutes())}:${two(date.getSeconds())}`;
}

export function showTimes(within) {
  for (const time of $$('time', within)) {
    const local = localTime(new Date(time.dateTime));
    time.title = 'local' in time.dataset ? time.dateTime : local;
    if ('local' in time.dataset) time.textContent = local;
  }
}

export const sentence = text => text.replace(/^[a-z]+ /, word => word[0].toUpperCase() + word.slice(1)).replace(/[^.?]$/, '$&.');

let toastTimer;

export function toast(text) {
  $('#toast').textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($('#toast').textContent = ''), 6000);
}

// After this long, a page that is still there has not been left after all.
const leavingTime = 10000;
let leftAt = -Infinity;

export const isLeaving = () => performance.now() - leftAt < leavingTime;

// goTo leaves the page, and has the next one say what was done.
export function goTo(url, done) {
  if (done) sessionStorage.setItem('waybill-toast', done);
  leftAt = performance.now();
  location.assign(url);
}

export function showKeptToast() {
  toast(sessionStorage.getItem('waybill-toast') ?? '');
  sessionStorage.removeItem('waybill-toast');
}

// A page on plain http has no navigator.clipboard, and copies the selection instead.
async function copyValue() {
  getSelection().selectAllChildren($('#dialog-value'));
  const copied = await navigator.clipboard?.writeText($('#dialog-value').textContent).then(() => true, () => false);
  $('#dialog-copy').textContent = copied || document.execCommand('copy') ? 'Copied' : 'Selected; copy it yourself';
}

// ask opens the dialog. It resolves to the reason that was typed, or to null if the user backs out.
// Without a word for yes, the dialog only tells. reason is optional or required, and list names what is meant.
// option is a label and whether it is checked, and is updated.
export function ask({ title, text, value = '', list = [], option, yes, reason }) {
  const dialog = $('#dialog');
  const input = $('#dialog-reason input');
  $('#dialog-title').textContent = title;
  $('#dialog-text').textContent = text;
  Object.assign($('#dialog-value'), { textContent: value, hidden: !value });
  Object.assign($('#dialog-copy'), { textContent: 'Copy', hidden: !value, onclick: copyValue });
  $('#dialog-list').replaceChildren(...list.map(item => Object.assign(document.createElement('li'), { textContent: item })));
  $('#dialog-list').hidden = !list.length;
  $('#dialog-option').hidden = !option;
  $('#dialog-option span').textContent = option?.label ?? '';
  Object.assign($('#dialog-option input'), { checked: Boolean(option?.checked), onchange: ({ target }) => (option.checked = target.checked) });
  $('#dialog-reason').hidden = !reason;
  $('#dialog-reason span').textContent = `Reason, for the audit log${reason === 'required' ? '' : ' (optional)'}`;
  Object.assign(input, { value: '', required: reason === 'required' });
  Object.assign($('#dialog-no'), { hidden: !yes, onclick: () => dialog.close('') });
  $('#dialog-yes').textContent = yes ?? 'Close';
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise(resolve => {
    dialog.addEventListener('close', () => {
      $('#dialog-value').textContent = '';
      resolve(dialog.returnValue === 'yes' ? input.value : null);
    }, { once: true });
  });
}

// call asks the server, and throws a refusal with its code. etag is the version that the page showed, and key an idempotency key.
export async function call(method, url, body, { type = 'application/json', etag, key } = {}) {
  const headers = { 'Content-Type': type, 'X-CSRF-Token': document.body.dataset.csrf };
  if (etag) headers['If-Match'] = etag;
  if (key) headers['Idempotency-Key'] = key;
  const response = await fetch(url, { method, body, headers }).catch(() => {
    throw new Error('the server did not answer, so it is not known whether this was done; reload the page to see');
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  let { detail } = answer;
  if (response.status === 401 || answer.code === 'csrf') {
    detail = 'nothing was done, since the session of this page has ended';
    document.dispatchEvent(new Event('waybill-session'));
  }
  throw Object.assign(new Error(detail ?? `the server answered ${response.status}`), { code: answer.code });
}

// withReason asks for a reason and tries again if the queue wants one. It resolves to null if the user backs out.
export async function withReason(reason, attempt) {
  try {
    return await attempt(reason);
  } catch (error) {
    if (error.code !== 'reason_required') throw error;
    const given = await ask({ title: 'Give a reason', text: 'This queue records why each change was made.', yes: 'Go on', reason: 'required' });
    return given === null ? null : attempt(given);
  }
}

function staleAdvice(element) {
  if (element.matches('form')) return 'Nothing was saved. Copy what you need, and reload the page.';
  // Only a live part gets the new version by itself.
  return element.closest('[data-live]') ? 'Nothing was done.' : 'Nothing was done. Reload the page.';
}

// busy runs one task at a time for a button or a form, and shows what went wrong. It stays busy while the next page loads.
export async function busy(element, task) {
  if (element.ariaBusy === 'true') return;
  const fault = $('[data-fault]', element);
  element.ariaBusy = 'true';
  if (fault) fault.hidden = true;
  try {
    await task();
  } catch (error) {
    const stale = error.code === 'stale';
    const text = stale ? `${sentence(error.message)} ${staleAdvice(element)}` : sentence(error.message);
    if (fault) Object.assign(fault, { textContent: text, hidden: false });
    else await ask({ title: stale ? 'It has changed meanwhile' : 'This did not work', text });
    if (stale) document.dispatchEvent(new Event('waybill-stale'));
  } finally {
    if (isLeaving()) setTimeout(() => (element.ariaBusy = null), leavingTime);
    else element.ariaBusy = null;
  }
}
