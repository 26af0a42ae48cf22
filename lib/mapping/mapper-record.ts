// A record as a mapper sees it. Each of its forms is made only if the mapper asks for it.
import { isUtf8 } from 'node:buffer';
import type { PlainFields, RecordFields } from '../records';
import { fromByteString, toBuffer, type ByteString } from '../values/byte-string';
import { floorDivide, NANOS_PER_MILLI } from '../values/calendar';
import { shortestFloat, textOf } from '../values/format';
import { membersOf, partsOf, unquote } from '../values/json';
import {
  orNull,
  TYPES,
  type Conversion,
  type DataType,
  type Entry,
  type Field,
  type Value,
} from '../values/types';
import { decode } from './expressions/strings';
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

export function recordMaker({
  file,
  names = [],
  fields,
  isPlain,
}: MapperFile): (record: RecordFields) => ImportRecord {
  const texts = (fields ?? []).map(({ type }) => orNull(textOf(type)));
  const natives = names.map((_, i) => orNull(nativeOf(fields?.[i]!.type ?? TYPES.string)));
  const partition = [...partitionOf(file)].map(
    ([name, value]) => [name, value && fromByteString(value)] as const,
  );
  const bytesAt = (record: RecordFields, i: number): Buffer => {
    if (isPlain) return (record as PlainFields).field(i);
    return toBuffer(
      (fields ? texts[i]!(record.value(i)) : (record.value(i) as ByteString | null)) ?? '',
    );
  };
  const others = (
    record: RecordFields,
    convert: (json: ByteString | null) => unknown,
  ): [string, unknown][] =>
    record
      .otherFields?.()
      .map(([name, json]) => [fromByteString(name), convert(json as ByteString | null)]) ?? [];

  class LazyRecord implements ImportRecord {
    readonly file = file;
    #fields: string[] | undefined;
    #named: Record<string, string> | undefined;
    #bytes: Buffer[] | undefined;
    #values: Record<string, unknown> | undefined;
    readonly #record: RecordFields;

    constructor(record: RecordFields) {
      this.#record = record;
    }

    get fields(): string[] {
      return (this.#fields ??= this.bytes.map((field, index) => {
        if (isUtf8(field)) return field.toString();
        throw new Error(`field ${index + 1} is not UTF-8; pass --encoding, or read record.bytes`);
      }));
    }

    get named(): Record<string, string> {
      return (this.#named ??= Object.fromEntries([
        ...names.map((name, i) => [name, this.fields[i]!]),
        ...others(this.#record, (json) => fromByteString(unquote(json ?? ''))),
      ]) as Record<string, string>);
    }

    get bytes(): Buffer[] {
      const record = this.#record;
      return (this.#bytes ??= Array.from({ length: record.fieldCount }, (_, i) =>
        bytesAt(record, i),
      ));
    }

    get values(): Record<string, unknown> {
      const own = (name: string, i: number): [string, unknown] => [
        name,
        natives[i]!(this.#record.value(i)),
      ];
      return (this.#values ??= Object.fromEntries([
        ...partition,
        ...names.map(own),
        ...others(this.#record, nativeJson),
      ]));
    }
  }
  return (record) => new LazyRecord(record);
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
      return decode;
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
