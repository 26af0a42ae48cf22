// Functions of text, which count characters, and of binary values, which count bytes.
import { isUtf8 } from 'node:buffer';
import {
  fromByteString,
  isAscii,
  toBuffer,
  toByteString,
  type ByteString,
} from '../../values/byte-string';
import { fail, trim } from '../../values/parse';
import { TYPES, type DataType, type Value } from '../../values/types';
import { apply, fixed, named, type Call, type Definition } from './definition';
import { cast, type Expression } from './expression';

/** What has a length and can be sliced by characters. */
type Characters = ByteString | ByteString[];

const { string, binary, int } = TYPES;

export const STRINGS: Record<string, Definition> = {
  concat: {
    arity: [1, Infinity],
    build: (call) =>
      apply(call, [string], typeOf(call.args), (...parts: ByteString[]) => join(parts, '')),
  },
  concat_ws: { arity: [2, Infinity], build: concatWithSeparator },
  substr: { arity: [2, 3], build: substring },
  substring: { arity: [2, 3], build: substring },
  lpad: padding((text, fill) => fill + text),
  rpad: padding((text, fill) => text + fill),
  reverse: {
    arity: [1, 1],
    build(call) {
      const type = typeOf(call.args);
      return apply(call, [string], type, (text: ByteString) =>
        [...split(text, type)].reverse().join(''),
      );
    },
  },
  length: {
    arity: [1, 1],
    build: (call) =>
      apply(call, [string], int, (text: ByteString) =>
        BigInt(split(text, typeOf(call.args)).length),
      ),
  },
  lower: fixed([string], string, (text: ByteString) => toByteString(decode(text).toLowerCase())),
  upper: fixed([string], string, (text: ByteString) => toByteString(decode(text).toUpperCase())),
  trim: fixed([string], string, (text: ByteString) => trim(text, (byte) => byte === 0x20)),
  replace: {
    arity: [2, 3],
    build: (call) =>
      apply(
        call,
        [string],
        typeOf(call.args),
        (text: ByteString, old: ByteString, by: ByteString = '') => {
          if (old === '') return text;
          const parts = text.split(old);
          call.scope.spend((parts.length - 1) * by.length);
          return parts.join(by);
        },
      ),
  },
};

export function decode(text: ByteString): string {
  if (isAscii(text) || isUtf8(toBuffer(text))) return fromByteString(text);
  return fail('is given text that is not UTF-8');
}

function typeOf(args: Expression[]): DataType {
  return args.some(({ type }) => type.kind === 'binary') ? binary : string;
}

function split(text: ByteString, type: DataType): Characters {
  return type === binary || isAscii(text) ? text : text.match(/[\xc0-\xff][\x80-\xbf]*|[^]/g)!;
}

function slice(characters: Characters, start: number, end: number): ByteString {
  const part = characters.slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

/** Unlike Array's, it copies nothing until the result is read, by when its size has been checked. */
function join(parts: ByteString[], separator: ByteString): ByteString {
  let all = parts[0] ?? '';
  for (let i = 1; i < parts.length && all.length < 2 ** 27; i++) all += separator + parts[i]!;
  return all;
}

/** It leaves out NULLs, and takes the elements of an array one by one. */
function concatWithSeparator({ args, scope, source }: Call): Expression {
  const strings: DataType = { kind: 'array', element: string };
  const [separator, ...runs] = args.map(
    (arg, i) => cast(arg, i > 0 && arg.type.kind === 'array' ? strings : string, scope).run,
  );
  function run(): Value {
    const between = separator!() as ByteString | null;
    if (between === null) return null;
    const parts: ByteString[] = [];
    for (const runPart of runs) {
      const part = runPart() as ByteString | (ByteString | null)[] | null;
      if (typeof part === 'string') parts.push(part);
      for (const element of Array.isArray(part) ? part : []) {
        if (element !== null) scope.earn(parts[parts.push(element) - 1]!.length + 1);
      }
    }
    try {
      const all = join(parts, between);
      scope.spend(all.length);
      return all;
    } catch (error) {
      throw named(error, source);
    }
  }
  return { type: typeOf(args), source, run };
}

/** It counts from 1, and from the end if the position is negative. */
function substring(call: Call): Expression {
  const type = typeOf(call.args.slice(0, 1));
  return apply(call, [string, int], type, (text: ByteString, position: bigint, length?: bigint) => {
    const characters = split(text, type);
    const from = Number(position);
    const start = from < 0 ? characters.length + from : Math.max(0, from - 1);
    return slice(characters, Math.max(0, start), Math.max(0, start + Number(length ?? Infinity)));
  });
}

/** Text that is too long is cut. */
function padding(attach: (text: ByteString, fill: ByteString) => ByteString): Definition {
  function build(call: Call): Expression {
    const type = typeOf(call.args);
    const blank = type === binary ? '\0' : ' ';
    return apply(
      call,
      [string, int, string],
      type,
      (text: ByteString, length: bigint, pad: ByteString = blank) => {
        const [characters, unit] = [split(text, type), split(pad, type)];
        const missing = Number(length) - characters.length;
        if (missing <= 0 || pad === '') return slice(characters, 0, Math.max(0, Number(length)));
        call.scope.spend(missing);
        return attach(
          text,
          pad.repeat(missing / unit.length) + slice(unit, 0, missing % unit.length),
        );
      },
    );
  }
  return { arity: [2, 3], build };
}
