import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../errors';
import { shorten } from '../../text';
import { fromByteString, toByteString, type ByteString } from '../../values/byte-string';
import { membersOf } from '../../values/json';
import { parserOfJson, trim } from '../../values/parse';
import { BadValue, type Field, type Value } from '../../values/types';
import { LINES, RecordScanner } from '../text/scanner';

export type Members = [name: ByteString, json: ByteString | null][];

/** Returns why the line is no record, if it is none. */
export function parseLine(line: Buffer, mayHoldAnyBytes = false): Members | string {
  if (!mayHoldAnyBytes && !isUtf8(line))
    return 'it is not UTF-8; name its encoding, as with --encoding windows-1252';
  const json = trim(line.toString('latin1'));
  try {
    JSON.parse(json);
  } catch (error) {
    return `it is not JSON (${shorten(fromByteString(messageOf(error)), 150)})`;
  }
  return membersOf(json) ?? 'it is not a JSON object';
}

/** Finds lines, and gives the members of each as its fields. */
export class JsonRecord extends RecordScanner {
  private readonly indexes: Map<ByteString, number>;
  private readonly parsers: ((json: ByteString | null) => Value)[];
  private values: (Value | undefined)[] = [];
  private others = new Map<ByteString, Value>();

  /** @param isOpen a record may have other fields too */
  constructor(
    fields: Field[],
    private readonly isOpen: boolean,
  ) {
    super(LINES);
    this.indexes = new Map(fields.map(({ name }, index) => [toByteString(name), index]));
    this.parsers = fields.map(({ type }) => parserOfJson(type));
  }

  override get isBlank(): boolean {
    return this.raw().every((byte) => byte <= 0x20);
  }

  override next(): boolean {
    if (!super.next()) return false;
    this.fieldCount = this.parsers.length;
    this.problem = this.isBlank ? undefined : this.parse();
    return true;
  }

  override value(index: number): Value {
    return this.values[index] ?? null;
  }

  otherFields(): [ByteString, Value][] {
    return [...this.others];
  }

  private parse(): string | undefined {
    // Rejected rows of a binary format keep the bytes that their strings had.
    const members = parseLine(this.raw(), !this.isOpen);
    if (typeof members === 'string') return members;
    this.values = [];
    if (this.others.size > 0) this.others = new Map();
    for (const [name, json] of members) {
      const index = this.indexes.get(name);
      const field = (): string => `field "${shorten(fromByteString(name), 100)}"`;
      if (index === undefined ? this.others.has(name) : this.values[index] !== undefined)
        return `it has the ${field()} twice`;
      if (index === undefined && !this.isOpen)
        return `its ${field()} is not in the file's first line`;
      try {
        if (index === undefined) this.others.set(name, json);
        else this.values[index] = this.parsers[index]!(json);
      } catch (error) {
        if (error instanceof BadValue) return `its ${field()} ${error.message}`;
        throw error;
      }
    }
    return undefined;
  }
}
