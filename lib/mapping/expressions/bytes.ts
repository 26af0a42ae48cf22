// Hashes, encodings, and numbers in the forms of HBase's Bytes.toBytes.
import { createHash } from 'node:crypto';
import { crc32 } from '@node-rs/crc32';
import { toBuffer, type ByteString } from '../../values/byte-string';
import type { Decimal } from '../../values/decimal';
import { fail, parseBase64 } from '../../values/parse';
import { isNumeric, TYPES, type Conversion, type DataType } from '../../values/types';
import { apply, fixed, type Definition } from './definition';
import { cast, converted } from './expression';
import { md5 } from './md5';
import { decode } from './strings';

const { string, binary, int, bigint } = TYPES;

const SHA2_BITS = [0n, 224n, 256n, 384n, 512n];

const scratch = new Uint8Array(8);
const view = new DataView(scratch.buffer);

/** What `Bytes.toBytes` gives for each type that it takes. */
export const TO_BYTES = {
  boolean: (value: boolean) => (value ? '\xff' : '\0'),
  tinyint: (value: bigint) => String.fromCharCode(Number(value) & 0xff),
  smallint: (value: bigint) => intBytes(Number(value)).slice(2),
  int: (value: bigint) => intBytes(Number(value)),
  bigint: longBytes,
  float: floatBytes,
  double: doubleBytes,
  decimal: decimalBytes,
} satisfies Partial<Record<DataType['kind'], Conversion<ByteString>>>;

export const BYTES: Record<string, Definition> = {
  md5: fixed([binary], string, md5),
  sha1: fixed([binary], string, (bytes: ByteString) => digest('sha1', bytes)),
  sha2: {
    arity: [2, 2],
    build({ args: [subject, bits], ...call }) {
      const algorithm = converted(cast(bits!, int, call.scope), string, (n: bigint) =>
        SHA2_BITS.includes(n) ? `sha${n || 256}` : fail('is not 224, 256, 384 or 512 bits'),
      );
      return apply({ ...call, args: [algorithm, subject!] }, [string], string, digest);
    },
  },
  crc32: fixed([binary], bigint, (bytes: ByteString) => BigInt(crc32(toBuffer(bytes)))),
  java_hash: fixed([string], int, (bytes: ByteString) => {
    const text = decode(bytes);
    let hash = 0;
    for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
    return BigInt(hash);
  }),
  hex: {
    arity: [1, 1],
    build: (call) =>
      isNumeric(call.args[0]!.type)
        ? apply(call, [bigint], string, (n: bigint) =>
            BigInt.asUintN(64, n).toString(16).toUpperCase(),
          )
        : apply(call, [binary], string, (bytes: ByteString) =>
            toBuffer(bytes).toString('hex').toUpperCase(),
          ),
  },
  unhex: decoding(parseHex),
  unbase64: decoding(parseBase64),
  boolean_bytes: fixed([TYPES.boolean], binary, TO_BYTES.boolean),
  short_bytes: fixed([TYPES.smallint], binary, TO_BYTES.smallint),
  int_bytes: fixed([int], binary, TO_BYTES.int),
  long_bytes: fixed([bigint], binary, TO_BYTES.bigint),
  float_bytes: fixed([TYPES.float], binary, TO_BYTES.float),
  double_bytes: fixed([TYPES.double], binary, TO_BYTES.double),
  decimal_bytes: fixed([TYPES.number], binary, TO_BYTES.decimal),
};

function intBytes(value: number): ByteString {
  view.setInt32(0, value);
  return fourBytes();
}

function longBytes(value: bigint): ByteString {
  view.setBigInt64(0, value);
  return eightBytes();
}

/** A NaN may have any of many bit patterns, and every attempt must make the same cell. */
function floatBytes(value: number): ByteString {
  view.setFloat32(0, value);
  return Number.isNaN(value) ? '\x7f\xc0\0\0' : fourBytes();
}

function doubleBytes(value: number): ByteString {
  view.setFloat64(0, value);
  return Number.isNaN(value) ? '\x7f\xf8\0\0\0\0\0\0' : eightBytes();
}

/** The scale, and then the fewest bytes that hold the digits and their sign. */
function decimalBytes({ unscaled, scale }: Decimal): ByteString {
  let size = 1;
  while (BigInt.asIntN(8 * size, unscaled) !== unscaled) size++;
  const hex = BigInt.asUintN(8 * size, unscaled).toString(16);
  return intBytes(scale) + parseHex(hex.padStart(2 * size, '0'));
}

function fourBytes(): ByteString {
  return String.fromCharCode(scratch[0]!, scratch[1]!, scratch[2]!, scratch[3]!);
}

function eightBytes(): ByteString {
  const b = scratch;
  return String.fromCharCode(b[0]!, b[1]!, b[2]!, b[3]!, b[4]!, b[5]!, b[6]!, b[7]!);
}

function digest(algorithm: string, bytes: ByteString): ByteString {
  return createHash(algorithm).update(bytes, 'latin1').digest('hex');
}

function parseHex(text: ByteString): ByteString {
  if (/[^\da-f]/i.test(text)) fail('is not hexadecimal');
  return Buffer.from(text.length % 2 ? `0${text}` : text, 'hex').toString('latin1');
}

function decoding(parse: Conversion): Definition {
  return {
    arity: [1, 1],
    build: ({ args: [arg], scope, source }) => ({
      ...converted(cast(arg!, string, scope), binary, parse),
      source,
    }),
  };
}
