// Functions of text, which count characters, and of binary values, which count bytes.
import { isUtf8 } from 'node:buffer';
import {
  isAscii,
  putByteString,
  toBuffer,
  toByteString,
  type ByteString,
} from '../../values/byte-string';
import { fail, trim } from '../../values/parse';
import { TYPES, type DataType, type Value } from '../../values/types';
import { BYTE_UNITS, CHARACTERS, type Units } from './characters';
import { apply, fixed, named, type Call, type Definition } from './definition';
import { cast, type Expression } from './expression';
import { ExpressionError } from './syntax';

const { string, binary, int } = TYPES;

export const STRINGS: Record<string, Definition> = {
  concat: { arity: [1, Infinity], build: concat },
  concat_ws: { arity: [2, Infinity], build: concatWithSeparator },
  substr: { arity: [2, 3], build: substring },
  substring: { arity: [2, 3], build: substring },
  lpad: padding((text, fill) => fill + text),
  rpad: padding((text, fill) => text + fill),
  reverse: { arity: [1, 1], build: reverse },
  length: {
    arity: [1, 1],
    build(call) {
      const units = unitsOf(typeOf(call.args));
      return apply(call, [string], int, (text: ByteString) => BigInt(units.countIn(text)));
    },
  },
  lower: fixed([string], string, (text: ByteString) => toByteString(decode(text).toLowerCase())),
  upper: fixed([string], string, (text: ByteString) => toByteString(decode(text).toUpperCase())),
  trim: fixed([string], string, (text: ByteString) => trim(text, (byte) => byte === 0x20)),
  replace: { arity: [2, 3], build: replace },
};

export function decode(text: ByteString): string {
  if (isAscii(text)) return text;
  const bytes = toBuffer(text);
  return isUtf8(bytes) ? bytes.toString() : fail('is given text that is not UTF-8');
}

function typeOf(args: Expression[]): DataType {
  return args.some(({ type }) => type.kind === 'binary') ? binary : string;
}

function unitsOf(type: DataType): Units {
  return type === binary ? BYTE_UNITS : CHARACTERS;
}

/** Spark would give an array, so working on its JSON would quietly give something else. */
function refuseArrays({ args, source }: Call): void {
  if (!args.every(({ type }) => type.kind === 'array')) return;
  throw new ExpressionError(`${source} cannot make an array`, 'Join its elements with concat_ws.');
}

function concat(call: Call): Expression {
  refuseArrays(call);
  const { args, scope, source } = call;
  const runs = args.map((arg) => cast(arg, string, scope).run);
  function run(): Value {
    let all = '';
    try {
      for (let i = 0; i < runs.length; i++) {
        const part = runs[i]!() as ByteString | null;
        if (part === null) return null;
        all = scope.append(all, part);
      }
      scope.spend(all.length);
      return all;
    } catch (error) {
      throw named(error, source);
    }
  }
  return { type: typeOf(args), source, run };
}

/** It leaves out NULLs, and takes the elements of an array one by one. */
function concatWithSeparator({ args, scope, source }: Call): Expression {
  const strings: DataType = { kind: 'array', element: string };
  const [separator, ...runs] = args.map(
    (arg, i) => cast(arg, i > 0 && arg.type.kind === 'array' ? strings : string, scope).run,
  );
  function join(all: ByteString | null, between: ByteString, part: Value): ByteString | null {
    if (part === null) return all;
    if (typeof part === 'string') return all === null ? part : scope.append(all + between, part);
    return (part as Value[]).reduce<ByteString | null>((a, one) => join(a, between, one), all);
  }
  function run(): Value {
    const between = separator!() as ByteString | null;
    if (between === null) return null;
    let all: ByteString | null = null;
    try {
      for (let i = 0; i < runs.length; i++) all = join(all, between, runs[i]!());
      scope.spend(all?.length ?? 0);
      return all ?? '';
    } catch (error) {
      throw named(error, source);
    }
  }
  return { type: typeOf(args), source, run };
}

/** It counts from 1, and from the end if the position is negative. */
function substring(call: Call): Expression {
  const type = typeOf(call.args.slice(0, 1));
  const units = unitsOf(type);
  return apply(call, [string, int], type, (text: ByteString, position: bigint, length?: bigint) => {
    const from = Number(position);
    const first = from < 0 ? units.countIn(text) + from : Math.max(0, from - 1);
    const start = units.skip(text, 0, first);
    if (length === undefined) return text.slice(start);
    return text.slice(start, units.skip(text, start, Number(length) + Math.min(0, first)));
  });
}

/** Text that is too long is cut. */
function padding(attach: (text: ByteString, fill: ByteString) => ByteString): Definition {
  function build(call: Call): Expression {
    const type = typeOf(call.args);
    const units = unitsOf(type);
    const blank = type === binary ? '\0' : ' ';
    function pad(text: ByteString, length: bigint, unit: ByteString = blank): ByteString {
      const missing = Number(length) - units.countIn(text);
      if (missing <= 0 || unit === '') return text.slice(0, units.skip(text, 0, Number(length)));
      const each = units.countIn(unit);
      const times = Math.floor(missing / each);
      call.scope.checkRoom(times * unit.length);
      return attach(text, unit.repeat(times) + unit.slice(0, units.skip(unit, 0, missing % each)));
    }
    return apply(call, [string, int, string], type, pad);
  }
  return { arity: [2, 3], build };
}

function reverse(call: Call): Expression {
  refuseArrays(call);
  const type = typeOf(call.args);
  const units = unitsOf(type);
  return apply(call, [string], type, (text: ByteString) => {
    const reversed = Buffer.allocUnsafe(text.length);
    for (let at = 0; at < text.length;) {
      const end = units.skip(text, at, 1);
      for (let to = text.length - end; at < end;) reversed[to++] = text.charCodeAt(at++);
    }
    return reversed.toString('latin1');
  });
}

/** V8's search for a longer text can take quadratic time. */
const MAX_SOUGHT_BYTES = 250;

function replace(call: Call): Expression {
  function replaceAll(text: ByteString, old: ByteString, by: ByteString = ''): ByteString {
    if (old === '') return text;
    if (old.length > MAX_SOUGHT_BYTES) fail(`seeks more than ${MAX_SOUGHT_BYTES} bytes`);
    let sizeBytes = text.length;
    for (let at = 0; (at = text.indexOf(old, at)) >= 0; at += old.length) {
      sizeBytes += by.length - old.length;
    }
    call.scope.checkRoom(sizeBytes);
    // String's own method would take a tree of many times that size.
    const result = Buffer.allocUnsafe(sizeBytes);
    let [from, to] = [0, 0];
    for (let at; (at = text.indexOf(old, from)) >= 0; from = at + old.length) {
      to = putByteString(result, putByteString(result, to, text.slice(from, at)), by);
    }
    putByteString(result, to, text.slice(from));
    return result.toString('latin1');
  }
  return apply(call, [string], typeOf(call.args), replaceAll);
}
