// A record as a mapper sees it. Each of its forms is made only if the mapper asks for it.
import { isUtf8 } from 'node:buffer';
import type { PlainFields, RecordFields } from '../records';
import { fromByteString, isAscii, toBuffer, type ByteString } from '../values/byte-string';
import { floorDivide, NANOS_PER_MILLI } from '../values/calendar';
import { shortestFloat, textOf } from '../values/format';
import { membersOf, partsOf, unquote } from '../values/json';
import { fail } from '../values/parse';
import {
  BadValue,
  orNull,
  TYPES,
  type Conversion,
  type DataType,
  type Entry,
  type Field,
  type Value,
} from '../values/types';
import type { ImportRecord } from './mapper';
import { partitionOf } from './partition';

export interface MapperFile {
  file: string;
  /** The header's, or the schema's. */
  names: string[] | undefined;
  /** Absent for text. */
  fields?: Field[];
  /** Its records are `PlainFields`. */
  isPlain: boolean;
}

const MS_PER_DAY = 86_400_000;

/** What the records of one file share. */
interface Shape {
  file: string;
  names: string[];
  partition: [name: string, value: string | null][];
  bytesAt(record: RecordFields, index: number): Buffer;
  natives: ((value: Value) => unknown)[];
}

export function recordMaker(input: MapperFile): (record: RecordFields) => ImportRecord {
  const { file, names = [], fields } = input;
  const shape: Shape = {
    file,
    names,
    partition: [...partitionOf(file)].map(([name, value]) => [
      name,
      value && fromByteString(value),
    ]),
    bytesAt: bytesReader(input),
    natives: names.map((_, i) => orNull(nativeOf(fields?.[i]?.type ?? TYPES.string))),
  };
  return (record) => new LazyRecord(record, shape);
}

function bytesReader({ fields, isPlain }: MapperFile): Shape['bytesAt'] {
  if (isPlain) return (record, i) => (record as PlainFields).field(i);
  if (!fields) return (record, i) => toBuffer((record.value(i) as ByteString | null) ?? '');
  const texts = fields.map(({ type }) => orNull(textOf(type)));
  return (record, i) => toBuffer(texts[i]!(record.value(i)) ?? '');
}

class LazyRecord implements ImportRecord {
  readonly file: string;
  #fields: string[] | undefined;
  #named: Record<string, string> | undefined;
  #bytes: Buffer[] | undefined;
  #values: Record<string, unknown> | undefined;
  readonly #record: RecordFields;
  readonly #shape: Shape;

  constructor(record: RecordFields, shape: Shape) {
    this.file = shape.file;
    this.#record = record;
    this.#shape = shape;
  }

  get fields(): string[] {
    return (this.#fields ??= this.bytes.map((field, index) => {
      if (isUtf8(field)) return field.toString();
      throw new Error(`field ${index + 1} is not UTF-8; pass --encoding, or read record.bytes`);
    }));
  }

  get named(): Record<string, string> {
    if (this.#named) return this.#named;
    const entries = this.#shape.names.map((name, i): [string, string] => [name, this.fields[i]!]);
    this.#addOthers(entries, (json) => fromByteString(unquote(json ?? '')));
    return (this.#named = Object.fromEntries(entries));
  }

  get bytes(): Buffer[] {
    const record = this.#record;
    return (this.#bytes ??= Array.from({ length: record.fieldCount }, (_, i) =>
      this.#shape.bytesAt(record, i),
    ));
  }

  get values(): Record<string, unknown> {
    if (this.#values) return this.#values;
    const { names, natives, partition } = this.#shape;
    const entries: [string, unknown][] = [...partition];
    for (const [i, name] of names.entries()) {
      try {
        entries.push([name, natives[i]!(this.#record.value(i))]);
      } catch (error) {
        throw error instanceof BadValue ? new Error(`field "${name}" ${error.message}`) : error;
      }
    }
    this.#addOthers(entries, nativeJson);
    return (this.#values = Object.fromEntries(entries));
  }

  #addOthers<T>(entries: [string, T][], convert: (json: ByteString | null) => T): void {
    for (const [name, json] of this.#record.otherFields?.() ?? []) {
      entries.push([fromByteString(name), convert(json as ByteString | null)]);
    }
  }
}

function nativeOf(type: DataType): Conversion<unknown> {
  switch (type.kind) {
    case 'tinyint':
    case 'smallint':
    case 'int':
      return Number;
    case 'float':
      return shortestFloat;
    case 'decimal':
    case 'number':
      return String;
    case 'string':
      return nativeText;
    case 'binary':
      return toBuffer;
    case 'json':
      return nativeJson;
    case 'date':
      return (days: number) => new Date(days * MS_PER_DAY);
    case 'timestamp':
    case 'timestamp_ntz':
      return (time: bigint) => new Date(Number(floorDivide(time, NANOS_PER_MILLI)));
    case 'array': {
      const element = orNull(nativeOf(type.element));
      return (values: Value[]) => values.map(element);
    }
    case 'map': {
      const [key, value] = [orNull(nativeOf(type.key)), orNull(nativeOf(type.value))];
      return (entries: Entry[]) => new Map(entries.map(([k, v]) => [key(k), value(v)]));
    }
    case 'struct': {
      const parts = type.fields.map((field) => orNull(nativeOf(field.type)));
      return (values: Value[]) =>
        Object.fromEntries(values.map((v, i) => [type.fields[i]!.name, parts[i]!(v)]));
    }
    default:
      return (value) => value;
  }
}

function nativeText(text: ByteString): string {
  if (isAscii(text) || isUtf8(toBuffer(text))) return fromByteString(text);
  return fail('is not UTF-8; pass --encoding, or read record.bytes');
}

/** As JSON.parse would give it, except that an integer too large for a number is a bigint. */
function nativeJson(json: ByteString | null): unknown {
  if (json === null) return null;
  if (!/\d{16}/.test(json)) return JSON.parse(fromByteString(json));
  if (/^-?\d+$/.test(json) && !Number.isSafeInteger(Number(json))) return BigInt(json);
  const members = membersOf(json)?.map(([name, value]) => [
    fromByteString(name),
    nativeJson(value),
  ]);
  if (members) return Object.fromEntries(members);
  return json.startsWith('[') ? partsOf(json).map(nativeJson) : JSON.parse(fromByteString(json));
}
