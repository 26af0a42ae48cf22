// Preloaded into a command and its threads, to learn the real tokens that nothing else may show.
// Each token is renewed as soon as it is fetched, and that request has it in its URL.
const { subscribe } = require('node:diagnostics_channel');
const { appendFileSync } = require('node:fs');
const { ByteReader } = require('../../dist/lib/hfile/format/byte-reader.js');

subscribe('http.client.request.start', ({ request }) => {
  const query = new URLSearchParams(request.path.split('?')[1]);
  if (query.get('op') !== 'RENEWDELEGATIONTOKEN') return;
  const text = query.get('token');
  const reader = new ByteReader(Buffer.from(text, 'base64url'), { name: 'token', offset: 0 });
  const [, password] = [reader.sizedBytes(), reader.sizedBytes()];
  appendFileSync(process.env.RECORDED_TOKENS, `${text} ${password.toString('hex')}\n`);
});
