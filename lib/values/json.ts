// Takes valid JSON apart without parsing its values, so that numbers keep every digit.
import { toByteString, type ByteString } from './byte-string';

const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
/** With this bit set, a square bracket is the brace on the same side. */
const BRACE_BIT = 0x20;
const [OPEN, CLOSE] = [0x7b, 0x7d];

/** An array's elements, or an object's keys and values in turn. Each is JSON again. */
export function partsOf(json: ByteString): ByteString[] {
  const parts: ByteString[] = [];
  let [depth, start, end] = [0, -1, 0];
  for (let at = 1; at < json.length; at++) {
    const char = json.charCodeAt(at);
    if (char <= SPACE) continue;
    if (depth === 0 && (char === COMMA || char === COLON || (char | BRACE_BIT) === CLOSE)) {
      if (start >= 0) parts.push(json.slice(start, end));
      start = -1;
      continue;
    }
    if (start < 0) start = at;
    if (char === QUOTE) at = closingQuote(json, at);
    else if ((char | BRACE_BIT) === OPEN) depth++;
    else if ((char | BRACE_BIT) === CLOSE) depth--;
    end = at + 1;
  }
  return parts;
}

/** An object's members in their order, with `null` for JSON's. `undefined` if it is no object. */
export function membersOf(json: ByteString): [ByteString, ByteString | null][] | undefined {
  if (json.charCodeAt(0) !== OPEN) return undefined;
  const parts = partsOf(json);
  const members: [ByteString, ByteString | null][] = [];
  for (let i = 0; i < parts.length; i += 2) {
    members.push([unquote(parts[i]!), parts[i + 1] === 'null' ? null : parts[i + 1]!]);
  }
  return members;
}

/** A string's contents, and any other value as it was written. */
export function unquote(json: ByteString): ByteString {
  if (json.charCodeAt(0) !== QUOTE) return json;
  const text = json.slice(1, -1);
  if (!text.includes('\\')) return text;
  // A surrogate pair has to be decoded together.
  return text.replace(/\\ud[89ab]..\\u....|\\u....|\\./gi, (escape) =>
    toByteString(JSON.parse(`"${escape}"`) as string),
  );
}

function closingQuote(json: ByteString, opening: number): number {
  let at = opening + 1;
  for (let char; at < json.length && (char = json.charCodeAt(at)) !== QUOTE; at++) {
    if (char === BACKSLASH) at++;
  }
  return at;
}
