// What `rows` prints. Bytes are escaped as in HBase's shell, in text and in JSON.
import { isUtf8 } from 'node:buffer';
import { invalidInput } from '../../lib/errors';
import type { Row, StoredCell } from '../../lib/hbase';
import { parsePrintableKey, printableKey } from '../../lib/hfile/format/keys';
import { count, printable } from '../../lib/text';
import { signedOf } from '../../lib/values/byte-string';
import { decimalText } from '../../lib/values/decimal';

/** A decimal with more is not worth spelling out. */
const MAX_DECIMAL_BYTES = 1024;

/** Each undoes Bytes.toBytes of its type, and gives `false` for bytes that cannot be of it. */
const TYPES: Record<string, (bytes: Buffer) => string | false> = {
  short: (bytes) => bytes.length === 2 && String(bytes.readInt16BE()),
  int: (bytes) => bytes.length === 4 && String(bytes.readInt32BE()),
  long: (bytes) => bytes.length === 8 && String(bytes.readBigInt64BE()),
  float: (bytes) => bytes.length === 4 && floatText(bytes.readFloatBE()),
  double: (bytes) => bytes.length === 8 && String(bytes.readDoubleBE()),
  decimal: (bytes) =>
    bytes.length > 4 && bytes.length <= MAX_DECIMAL_BYTES && bigDecimalText(bytes),
  boolean: (bytes) => bytes.length === 1 && String(bytes[0] !== 0),
  text: (bytes) => isUtf8(bytes) && printable(bytes.toString()),
};

export class RowPrinter {
  /** By column or by family, as they are printed. */
  private readonly types = new Map<string, string>();
  private readonly misfits = new Map<string, number>();

  /** @param specs each as COLUMN=TYPE or FAMILY=TYPE */
  constructor(specs: string[]) {
    for (const spec of specs) {
      const equals = spec.lastIndexOf('=');
      const type = spec.slice(equals + 1).toLowerCase();
      if (equals < 1 || !Object.hasOwn(TYPES, type)) {
        const remedy = `Write FAMILY:QUALIFIER=TYPE, with one of ${Object.keys(TYPES).join(', ')}.`;
        throw invalidInput(`--as ${spec}`, 'it does not name a column and a type', remedy);
      }
      this.types.set(printableKey(parsePrintableKey(spec.slice(0, equals))), type);
    }
  }

  lines(row: Row): string {
    const key = printableKey(row.key);
    const cells = row.cells.map((cell) => this.describe(cell));
    return cells.map((c) => `${key}\t${c.column}\t${c.timestamp}\t${c.value}\n`).join('');
  }

  json(row: Row): object {
    return { row: printableKey(row.key), cells: row.cells.map((cell) => this.describe(cell)) };
  }

  notes(): string[] {
    return [...this.misfits].map(
      ([name, cells]) =>
        `${name} is not of type ${this.types.get(name)} in ${count(cells, 'cell')}, shown as bytes.`,
    );
  }

  private describe(cell: StoredCell): {
    column: string;
    timestamp: string;
    value: string;
    type?: string;
  } {
    const family = printableKey(Buffer.from(cell.family));
    const column = `${family}:${printableKey(Buffer.from(cell.qualifier))}`;
    const { high, low } = cell.timestamp;
    const place = { column, timestamp: String((BigInt(high) << 32n) | BigInt(low >>> 0)) };
    const bytes = Buffer.from(cell.value);
    const name = this.types.has(column) ? column : family;
    const type = this.types.get(name);
    const value = type !== undefined && TYPES[type]!(bytes);
    if (value !== false) return { ...place, value, type };
    if (type) this.misfits.set(name, (this.misfits.get(name) ?? 0) + 1);
    return { ...place, value: printableKey(bytes) };
  }
}

/** With the fewest digits that give the same float back. */
function floatText(value: number): string {
  const candidates = Array.from({ length: 9 }, (_, i) => Number(value.toPrecision(i + 1)));
  return String(candidates.find((short) => Math.fround(short) === value) ?? value);
}

function bigDecimalText(bytes: Buffer): string {
  const scale = bytes.readInt32BE();
  const unscaled = signedOf(bytes.toString('latin1', 4));
  if (scale < 0 || scale > MAX_DECIMAL_BYTES) return `${unscaled}E${-scale}`;
  return decimalText(unscaled, scale);
}
