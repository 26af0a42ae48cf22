// A host's data converter, which encrypts every payload and the text of every failure.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';

const KEY = Buffer.alloc(32, process.env.PAYLOAD_KEY ?? 'k');
const ENCODING = 'binary/encrypted';

function encrypt({ metadata, data }) {
  const iv = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', KEY, iv);
  const plain = [metadata.encoding, data ?? []].map((part) => Buffer.from(part).toString('hex'));
  const secret = Buffer.concat([cipher.update(plain.join()), cipher.final()]);
  return {
    metadata: { encoding: Buffer.from(ENCODING) },
    data: Buffer.concat([iv, cipher.getAuthTag(), secret]),
  };
}

function decrypt(payload) {
  if (Buffer.from(payload.metadata.encoding).toString() !== ENCODING) return payload;
  const decipher = createDecipheriv('aes-256-gcm', KEY, payload.data.subarray(0, 12));
  decipher.setAuthTag(payload.data.subarray(12, 28));
  const plain = `${decipher.update(payload.data.subarray(28))}${decipher.final()}`;
  const [encoding, data] = plain.split(',').map((part) => Buffer.from(part, 'hex'));
  return { metadata: { encoding }, data };
}

export const dataConverter = {
  payloadCodecs: [
    {
      encode: async (payloads) => payloads.map(encrypt),
      decode: async (payloads) => payloads.map(decrypt),
    },
  ],
  failureConverterPath: fileURLToPath(new URL('failure-converter.cjs', import.meta.url)),
};
