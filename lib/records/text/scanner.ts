import { isUtf8 } from 'node:buffer';
import { Window } from '../../bytes/window';
import { copyWords } from '../../bytes/words';
import type { ByteString } from '../../values/byte-string';
import type { Value } from '../../values/types';
import {
  MAX_FIELDS,
  MAX_RECORD_BYTES,
  type InputRecord,
  type PlainFields,
  type TextSyntax,
} from '../types';

export const LF = 0x0a;
export const CR = 0x0d;
export const QUOTE = 0x22;

// What a byte means to the scanner. Most mean nothing.
const SEPARATOR = 1;
const LINE_END = 2;
const QUOTE_MARK = 3;
const NOT_ASCII = 4;

/** Times a byte, it gives a word of four of them. */
const EACH = 0x01010101;
const HIGH_BITS = 0x80808080 | 0;

export interface Dialect {
  /** `csv` is RFC 4180 in UTF-8, with bare quotes. The others have no quoting, and any bytes. */
  format: string;
  separator: number;
  syntax?: TextSyntax;
}

/** For finding lines, whatever they hold. */
export const LINES: Dialect = { format: 'tsv', separator: 0x09 };

/**
 * Finds records and fields in bytes, and makes no object for either. As in Hadoop's LineReader, a
 * line ends with LF, CR or both. The fields hold until the next call of `next` or `append`.
 */
export class RecordScanner extends Window implements InputRecord, PlainFields {
  fieldCount = 0;
  /** Without the line end. */
  recordStart = 0;
  recordEnd = 0;
  line = 0;
  nextLine = 0;
  problem: string | undefined;
  /** Its quoting is so broken that it may have swallowed other records. */
  isFatal = false;
  /** It has a quote inside an unquoted field. As in a spreadsheet, that is part of the value. */
  hasBareQuote = false;
  /** Set by the caller once nothing more will be appended. */
  ended = false;

  /** Start, end and number of doubled quotes for each field. The quotes around one are left out. */
  protected fields = new Int32Array(3 * 64);
  private readonly kinds = new Uint8Array(256);
  /** An unfinished record is scanned again only when it has doubled, to keep the cost linear. */
  private retryAtBytes = 0;
  protected innerLines = 0;
  protected isAscii = true;
  /** The record's bytes, once a value has been asked for. */
  private text: ByteString | undefined;
  private readonly nullText: ByteString | undefined;
  private readonly separators: number;
  protected readonly isCsv: boolean;

  constructor({ format, separator, syntax }: Dialect) {
    super();
    this.nullText = syntax?.null;
    const { kinds } = this;
    this.separators = Math.imul(separator, EACH);
    this.isCsv = format === 'csv';
    if (this.isCsv) kinds.fill(NOT_ASCII, 0x80)[QUOTE] = QUOTE_MARK;
    kinds[LF] = kinds[CR] = LINE_END;
    kinds[separator] = SEPARATOR;
  }

  /** Where in the stream the next record starts. */
  get offset(): number {
    return this.dropped + this.position;
  }

  /** After `next` has returned false: whether the record that it waits for is above the limit. */
  get isOverlong(): boolean {
    return this.end - this.position > MAX_RECORD_BYTES;
  }

  /** Spreadsheets write an empty row as separators, and people leave spaces on an empty line. */
  get isBlank(): boolean {
    const { fields, fieldCount } = this;
    if (fieldCount === 1) return !this.problem && /^[ \t]*$/.test(this.field(0).toString('latin1'));
    for (let i = 0; i < fieldCount; i++) if (fields[3 * i] !== fields[3 * i + 1]) return false;
    return !this.problem;
  }

  /** False if more bytes are needed, or there are no more records. */
  next(): boolean {
    const { bytes, position, end, ended } = this;
    const available = end - position;
    if (available === 0 || (available < this.retryAtBytes && !ended)) return false;
    bytes[end] = LF;
    this.fieldCount = this.innerLines = 0;
    this.problem = this.text = undefined;
    this.isAscii = true;
    this.isFatal = this.hasBareQuote = false;
    const recordEnd = this.scanFields(position);
    const after = recordEnd + this.terminatorLength(recordEnd);
    if ((after > end && !ended) || recordEnd - position > MAX_RECORD_BYTES) {
      this.retryAtBytes = Math.min(2 * available, MAX_RECORD_BYTES + 1);
      return false;
    }
    this.isFatal ||= this.problem !== undefined && this.innerLines > 0;
    if (!this.isAscii && !isUtf8(bytes.subarray(position, recordEnd))) {
      this.problem ??= 'it is not UTF-8; name its encoding, as with --encoding windows-1252';
    }
    this.retryAtBytes = 0;
    this.recordStart = position;
    this.recordEnd = recordEnd;
    this.position = Math.min(after, end);
    this.line = this.nextLine;
    this.nextLine += 1 + this.innerLines;
    return true;
  }

  fieldLength(index: number): number {
    const { fields } = this;
    return fields[3 * index + 1]! - fields[3 * index]! - fields[3 * index + 2]!;
  }

  copyField(index: number, to: DataView, at: number): number {
    const { fields, bytes } = this;
    const start = fields[3 * index]!;
    const end = fields[3 * index + 1]!;
    if (fields[3 * index + 2] === 0) {
      copyWords(this.words, start, end - start, to, at);
      return at + end - start;
    }
    let next = at;
    for (let i = start; i < end; i += bytes[i] === QUOTE ? 2 : 1) to.setUint8(next++, bytes[i]!);
    return next;
  }

  field(index: number): Buffer {
    const { fields } = this;
    const raw = this.bytes.subarray(fields[3 * index], fields[3 * index + 1]);
    if (fields[3 * index + 2] === 0) return raw;
    return Buffer.from(raw.toString('latin1').replaceAll('""', '"'), 'latin1');
  }

  raw(): Buffer {
    return this.bytes.subarray(this.recordStart, this.recordEnd);
  }

  /** A field in quotes is never NULL. */
  value(index: number): Value {
    if (index >= this.fieldCount) return null;
    const { fields, bytes, recordStart } = this;
    const start = fields[3 * index]!;
    this.text ??= bytes.toString('latin1', recordStart, this.recordEnd);
    const written = this.text.slice(start - recordStart, fields[3 * index + 1]! - recordStart);
    const isQuoted = this.isCsv && start > recordStart && bytes[start - 1] === QUOTE;
    if (written === this.nullText && !isQuoted) return null;
    return fields[3 * index + 2] === 0 ? written : this.decode(written, isQuoted);
  }

  protected decode(written: ByteString, isQuoted: boolean): ByteString {
    return isQuoted ? written.replaceAll('""', '"') : written;
  }

  protected terminatorLength(at: number): number {
    return this.bytes[at] === CR && this.bytes[at + 1] === LF ? 2 : 1;
  }

  /** Returns where the line end is, which may be the sentinel. */
  protected scanFields(recordStart: number): number {
    const { bytes, kinds } = this;
    for (let at = recordStart; ; at++) {
      let kind = kinds[bytes[at]!]!;
      const start = at;
      const isQuoted = kind === QUOTE_MARK;
      if (isQuoted) {
        at = this.scanQuoted(start + 1);
        kind = kinds[bytes[at]!]!;
        if (kind !== SEPARATOR && kind !== LINE_END) {
          this.problem ??= `field ${this.fieldCount} goes on after its closing quote`;
        }
      }
      while (kind !== SEPARATOR && kind !== LINE_END) {
        if (kind === NOT_ASCII) this.isAscii = false;
        else if (kind === QUOTE_MARK) this.hasBareQuote = true;
        at = this.nextMark(at + 1);
        kind = kinds[bytes[at]!]!;
      }
      if (!isQuoted) this.addField(start, at, 0);
      if (kind === LINE_END) return at;
    }
  }

  /** Returns the position after the closing quote. */
  private scanQuoted(start: number): number {
    const { bytes, kinds, end } = this;
    let doubled = 0;
    for (let at = start; ; at++) {
      at = this.nextMark(at);
      const kind = kinds[bytes[at]!]!;
      if (kind <= SEPARATOR) continue;
      if (kind === NOT_ASCII) this.isAscii = false;
      else if (at === end) {
        this.addField(start, at, doubled);
        this.isFatal = true;
        this.problem = `the quote that opens field ${this.fieldCount} is never closed`;
        return at;
      } else if (kind === LINE_END) {
        if (bytes[at] === CR || bytes[at - 1] !== CR) this.innerLines++;
      } else if (bytes[at + 1] === QUOTE) {
        doubled++;
        at++;
      } else {
        this.addField(start, at, doubled);
        return at + 1;
      }
    }
  }

  /** Finds the next byte that may mean something, four at a time. */
  private nextMark(from: number): number {
    const { words, separators, isCsv } = this;
    const notAscii = isCsv && this.isAscii ? HIGH_BITS : 0;
    for (let at = from; ; at += 4) {
      const word = words.getInt32(at, true);
      let marks = markBelow(word, CR + 1) | markBelow(word ^ separators, 1);
      if (isCsv) marks |= markBelow(word ^ (QUOTE * EACH), 1) | (word & notAscii);
      if (marks !== 0) return at + ((31 - Math.clz32(marks & (0 - marks))) >> 3);
    }
  }

  protected addField(start: number, end: number, doubled: number): void {
    const at = 3 * this.fieldCount;
    if (at === this.fields.length) {
      if (this.fieldCount === MAX_FIELDS) {
        this.problem ??= `it has more than ${MAX_FIELDS} fields`;
        return;
      }
      const larger = new Int32Array(2 * at);
      larger.set(this.fields);
      this.fields = larger;
    }
    const { fields } = this;
    fields[at] = start;
    fields[at + 1] = end;
    fields[at + 2] = doubled;
    this.fieldCount++;
  }
}

/** Sets the high bit of the lowest byte that is below `limit`, and perhaps of higher ones. */
function markBelow(word: number, limit: number): number {
  return (word - limit * EACH) & ~word & HIGH_BITS;
}
