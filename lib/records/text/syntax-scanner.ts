import { toBuffer, type ByteString } from '../../values/byte-string';
import { CR, LF, QUOTE, RecordScanner, type Dialect } from './scanner';

const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

export function scannerFor(dialect: Dialect): RecordScanner {
  const { separator, recordSeparator, escape } = dialect.syntax ?? {};
  const isPlain = (separator ?? recordSeparator ?? escape) === undefined;
  return isPlain ? new RecordScanner(dialect) : new SyntaxScanner(dialect);
}

/** A scanner over bytes that are all at hand. */
export function scannerOver(dialect: Dialect, bytes: Buffer, ended: boolean): RecordScanner {
  const scanner = scannerFor(dialect);
  scanner.append(bytes);
  scanner.ended = ended;
  return scanner;
}

/**
 * For text with an escape, or with separators of several bytes. It goes byte by byte. With a record
 * separator, each record counts as one line.
 */
class SyntaxScanner extends RecordScanner {
  private readonly separator: Buffer;
  private readonly terminator: Buffer | undefined;
  private readonly escape: number | undefined;
  /** In the current field. */
  private escapes = 0;

  constructor(dialect: Dialect) {
    super(dialect);
    const { separator, recordSeparator, escape } = dialect.syntax!;
    this.separator = separator === undefined ? Buffer.of(dialect.separator) : toBuffer(separator);
    this.terminator = recordSeparator === undefined ? undefined : toBuffer(recordSeparator);
    this.escape = escape;
  }

  /** An editor ends a file with a line break, also after the last record separator. */
  override get isBlank(): boolean {
    return (
      super.isBlank ||
      (this.terminator !== undefined && this.raw().every((byte) => byte === CR || byte === LF))
    );
  }

  protected override scanFields(recordStart: number): number {
    const { bytes, end } = this;
    this.isAscii = !this.isCsv;
    for (let at = recordStart; ; at += this.separator.length) {
      const start = at;
      const isQuoted = this.isCsv && bytes[at] === QUOTE;
      this.escapes = 0;
      if (isQuoted) at = this.scanInQuotes(start + 1);
      const afterQuotes = at;
      while (at < end && !this.endsRecord(at) && !this.has(this.separator, at))
        at = this.after(at, false);
      if (!isQuoted) this.addField(start, at, this.escapes);
      else if (at > afterQuotes)
        this.problem ??= `field ${this.fieldCount} goes on after its closing quote`;
      if (at === end || this.endsRecord(at)) return at;
    }
  }

  protected override terminatorLength(at: number): number {
    return this.terminator?.length ?? super.terminatorLength(at);
  }

  protected override decode(written: ByteString, isQuoted: boolean): ByteString {
    let text = '';
    for (let at = 0; at < written.length; at++) {
      const isEscape =
        at + 1 < written.length &&
        this.isEscape(written.charCodeAt(at), written.charCodeAt(at + 1), isQuoted);
      const char = written[isEscape ? ++at : at]!;
      text += isEscape && !this.isCsv ? (CONTROLS[char] ?? char) : char;
    }
    return text;
  }

  /** Returns the position after the closing quote. */
  private scanInQuotes(start: number): number {
    const { bytes, end } = this;
    let at = start;
    while (at < end && (bytes[at] !== QUOTE || bytes[at + 1] === QUOTE)) at = this.after(at, true);
    this.addField(start, at, this.escapes);
    if (at < end) return at + 1;
    this.isFatal = true;
    this.problem = `the quote that opens field ${this.fieldCount} is never closed`;
    return end;
  }

  /** Passes over a byte of a value, or over an escape and its byte. */
  private after(start: number, isQuoted: boolean): number {
    const { bytes } = this;
    const isEscape =
      start + 1 < this.end && this.isEscape(bytes[start]!, bytes[start + 1]!, isQuoted);
    const at = isEscape ? start + 1 : start;
    if (isEscape) this.escapes++;
    if (!this.terminator && (bytes[at] === CR || (bytes[at] === LF && bytes[at - 1] !== CR)))
      this.innerLines++;
    return at + 1;
  }

  /** In CSV, as in Spark's, an escape before an ordinary byte is itself part of the value. */
  private isEscape(byte: number, next: number, isQuoted: boolean): boolean {
    if (byte !== this.escape) return isQuoted && byte === QUOTE && next === QUOTE;
    if (!this.isCsv || next === QUOTE || next === byte) return true;
    return !isQuoted && (next === this.separator[0] || next === LF || next === CR);
  }

  private endsRecord(at: number): boolean {
    return this.terminator
      ? this.has(this.terminator, at)
      : this.bytes[at] === LF || this.bytes[at] === CR;
  }

  private has(wanted: Buffer, at: number): boolean {
    let length = 0;
    while (length < wanted.length && this.bytes[at + length] === wanted[length]) length++;
    return length === wanted.length && at + length <= this.end;
  }
}
