// Reads the top of an input, up to its first rows.
import { invalidInput } from '../../errors';
import { formatBytes } from '../../text';
import { toBuffer } from '../../values/byte-string';
import { FileFault, MAX_RECORD_BYTES, type InputBytes } from '../types';
import { codecIn } from './binary-formats';
import { LINES, type Dialect } from './scanner';
import { scannerOver } from './syntax-scanner';
import { MARGIN_BYTES, TextSource } from './text-source';
import { codecOf, isPacked, type Packing } from './unpack';

export const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const NOT_TEXT = /\.(lzo|xz|zip|7z|tar|tgz|xlsx?|ods|parquet|orc|avro)(\.gz)?$/i;
const PACKED = /\.(bz2|zst|snappy|lz4|deflate)$/i;
const SNIFFED_BYTES = 512;

export interface HeadRecord {
  /** NULL is empty here. */
  fields: Buffer[];
  /** As it is in the file. */
  raw: Buffer;
  problem: string | undefined;
  /** How many lines of the file precede it, and how many precede the next. */
  line: number;
  nextLine: number;
  /** The offset at which the next starts. */
  end: number;
}

/** The first bytes of an input, unpacked. */
export class Head {
  private constructor(
    readonly source: TextSource,
    private bytes: Buffer = Buffer.alloc(0),
    private ended = bytes.length === source.file.sizeBytes,
  ) {}

  static async read(file: InputBytes, firstBytes: Buffer, encoding?: string): Promise<Head> {
    const open = (packing: Packing): Promise<Head> =>
      new Head(new TextSource(file, packing)).grow();
    const stored = new Head(new TextSource(file, {}), firstBytes);
    const isGzip = firstBytes[0] === 0x1f && firstBytes[1] === 0x8b;
    const codec = isGzip ? 'gzip' : await codecIn(stored.source, firstBytes);
    const head = codec ? await open(isGzip ? { gzip: true } : { codec }) : stored;
    if (codec) await codecIn(head.source, head.bytes);
    checkEnding(head.source);
    checkEncoding(file.name, head.bytes, encoding);
    return encoding ? open({ ...head.source.packing, encoding }) : head;
  }

  /** Where the text starts after `lines` lines. */
  async after(lines: number): Promise<Pick<HeadRecord, 'end' | 'nextLine'>> {
    for (; ; await this.grow()) {
      const start = startsWithMark(this.bytes) ? BYTE_ORDER_MARK.length : 0;
      const scanner = scannerOver(LINES, this.bytes.subarray(start), this.ended);
      while (scanner.nextLine < lines && scanner.next());
      if (scanner.nextLine === lines || this.ended) {
        return { end: start + scanner.offset, nextLine: scanner.nextLine };
      }
    }
  }

  /** Reads on until it has `least` records that are not blank, or the file ends. */
  async records(
    dialect: Dialect,
    skipLines: number,
    least: number,
    most: number,
  ): Promise<HeadRecord[]> {
    const top = await this.after(skipLines);
    for (; ; await this.grow()) {
      const scanner = scannerOver(dialect, this.bytes.subarray(top.end), this.ended);
      const records: HeadRecord[] = [];
      while (records.length < most && scanner.next()) {
        if (scanner.isBlank) continue;
        records.push({
          fields: Array.from({ length: scanner.fieldCount }, (_, i) =>
            toBuffer((scanner.value(i) as string | null) ?? ''),
          ),
          raw: scanner.raw(),
          problem: scanner.problem,
          line: top.nextLine + scanner.line,
          nextLine: top.nextLine + scanner.nextLine,
          end: top.end + scanner.offset,
        });
      }
      if (records.length >= least || this.ended) return records;
    }
  }

  private async grow(): Promise<this> {
    const { source, bytes } = this;
    if (bytes.length >= 2 * MAX_RECORD_BYTES) {
      const reason = `its first row does not end within ${formatBytes(bytes.length)}`;
      const remedy = 'Check that it is text, and that its quotes are closed.';
      throw invalidInput(source.file.name, reason, remedy);
    }
    const wanted = Math.max(MARGIN_BYTES, 4 * bytes.length);
    this.bytes = await source.read(0, wanted);
    this.ended = isPacked(source.packing)
      ? this.bytes.length < wanted
      : this.bytes.length === source.file.sizeBytes;
    return this;
  }
}

/** For a file that is damaged, or in a variant of its format that we do not know. */
function checkEnding({ file: { name, sizeBytes }, packing }: TextSource): void {
  const ending = (NOT_TEXT.exec(name) ?? (codecOf(packing) ? null : PACKED.exec(name)))?.[1];
  if (!ending || sizeBytes === 0) return;
  const remedy =
    'If it is damaged, restore it. If it is text, rename it. Otherwise unpack it, or export it as CSV or TSV.';
  const reason = `it is named like a .${ending} file, and is not one that can be read`;
  throw new FileFault('InvalidInput', { subject: name, reason, remedy });
}

/** Read in the wrong encoding, these would give cells of nonsense instead of an error. */
function checkEncoding(name: string, bytes: Buffer, given: string | undefined): void {
  const seen = startsWithMark(bytes) ? 'utf-8' : utf16In(bytes.subarray(0, SNIFFED_BYTES));
  if (seen === undefined || seen === (given ?? 'utf-8')) return;
  const remedy = seen === 'utf-8' ? 'Leave out --encoding.' : `Pass --encoding ${seen}.`;
  throw invalidInput(name, `it is text in ${seen.toUpperCase()}`, remedy);
}

function utf16In(bytes: Buffer): string | undefined {
  const zeros = (parity: number): number =>
    bytes.filter((b, i) => b === 0 && i % 2 === parity).length;
  const looksLike = (mark: string, high: number): boolean =>
    bytes.toString('hex', 0, 2) === mark
      ? zeros(high) > 0
      : bytes.length >= 8 && zeros(high) > bytes.length / 4 && zeros(1 - high) === 0;
  return looksLike('fffe', 1) ? 'utf-16le' : looksLike('feff', 0) ? 'utf-16be' : undefined;
}

function startsWithMark(bytes: Buffer): boolean {
  return BYTE_ORDER_MARK.equals(bytes.subarray(0, BYTE_ORDER_MARK.length));
}
