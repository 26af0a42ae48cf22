// Reads one leaf of one row group, page by page.
import { crc32 } from '@node-rs/crc32';
import { wordsOf } from '../../bytes/words';
import { hasCode } from '../../errors';
import { blockFramed } from '../../hfile/codecs/framing';
import { lz4 } from '../../hfile/codecs/lz4';
import type { Value } from '../../values/types';
import { CODECS, unknownCodec, type Decompress } from '../binary/codecs';
import { checkSize, damaged, parsing } from '../binary/damage';
import type { Input } from '../binary/input';
import type { BatchSize } from '../binary/row-groups';
import { decoderOf, hybrid, unknownEncoding, type Decoder } from './encodings';
import { holdsThrift, type ColumnMetaData, type Library } from './library';
import type { Entries, Leaf } from './schema';

type Header = ReturnType<Library['parquetHeader']>;

/** A header holds a page's least and greatest value, which some writers do not shorten. */
const [USUAL_HEADER_BYTES, MAX_HEADER_BYTES] = [1024, 128 * 1024 * 1024];
const DICTIONARY_ENTRY_BYTES = 32;

const PAGE_CODECS: Record<string, Decompress> = {
  UNCOMPRESSED: CODECS.none,
  SNAPPY: CODECS.snappy,
  GZIP: CODECS.gzip,
  BROTLI: CODECS.brotli,
  ZSTD: CODECS.zstd,
  LZ4_RAW: CODECS.lz4,
  // Hadoop puts lengths around the blocks, and early releases of Arrow did not.
  LZ4: (stored, sizeBytes) =>
    blockFramed(lz4)
      .decompress(stored, sizeBytes, { name: '', offset: 0 })
      .catch((error: unknown) => {
        if (hasCode(error, 'CorruptHFile')) return CODECS.lz4(stored, sizeBytes);
        throw error;
      }),
};

export function codecOf({ codec }: ColumnMetaData): Decompress {
  const decompress = PAGE_CODECS[codec];
  if (!decompress) throw unknownCodec(codec ?? 'an unknown codec');
  return decompress;
}

export class ColumnChunk {
  private dictionary: Value[] = [];
  private nextValue!: Decoder;
  private nextDefinition!: Decoder<number>;
  private nextRepetition!: Decoder<number>;
  private leftInPage = 0;
  /** The entries in later pages. */
  private leftInChunk: number;
  /** The level of the next entry, if it has been read to see whether a row goes on. */
  private repetition: number | undefined;

  constructor(
    private readonly input: Input,
    private readonly metadata: ColumnMetaData,
    private readonly leaf: Leaf,
    private readonly size: BatchSize,
    private readonly library: Library,
  ) {
    this.leftInChunk = Number(metadata.num_values);
    if (metadata.type !== leaf.element.type) damaged(`column ${leaf.element.name} has two types`);
  }

  get isAtEnd(): boolean {
    return this.leftInPage === 0 && this.leftInChunk === 0;
  }

  /** @param withLevels the leaf is part of a nested value */
  async read(rows: number, withLevels: boolean): Promise<Entries> {
    const entries: Entries = { values: [], definitions: [], repetitions: [], at: 0 };
    let left = rows;
    while (!this.isAtEnd && (left > 0 || this.leaf.maxRepetition > 0)) {
      if (this.leftInPage === 0) await this.nextPage();
      left = withLevels ? this.takeNested(entries, left) : this.takeFlat(entries.values, left);
      if (this.leftInPage > 0) break;
    }
    return left === 0 ? entries : damaged(`column ${this.leaf.element.name} has too few values`);
  }

  private takeFlat(values: Value[], rows: number): number {
    const { nextValue, nextDefinition, leaf } = this;
    const count = Math.min(rows, this.leftInPage);
    let sizeBytes = 0;
    for (let i = 0; i < count; i++) {
      const value = nextDefinition() === leaf.maxDefinition ? nextValue() : null;
      if (typeof value === 'string') sizeBytes += value.length;
      values.push(value);
    }
    this.size.add(count, sizeBytes);
    this.leftInPage -= count;
    return rows - count;
  }

  /** A row may go on in the next page. Returns how many rows are still to be begun. */
  private takeNested({ values, definitions, repetitions }: Entries, rows: number): number {
    let left = rows;
    for (; this.leftInPage > 0; this.leftInPage--) {
      this.repetition ??= this.nextRepetition();
      if (this.repetition === 0 && left-- === 0) return 0;
      const definition = this.nextDefinition();
      const value = definition === this.leaf.maxDefinition ? this.nextValue() : null;
      this.size.add(1, typeof value === 'string' ? value.length : 0);
      values.push(value);
      definitions.push(definition);
      repetitions.push(this.repetition);
      this.repetition = undefined;
    }
    return left;
  }

  private async nextPage(): Promise<void> {
    const header = await this.readHeader();
    const sizeBytes = checkSize('a page', header.uncompressed_page_size);
    const stored = await this.input.take(checkSize('a page', header.compressed_page_size));
    if (header.crc !== undefined && crc32(stored) !== header.crc >>> 0)
      damaged("a page's checksum is wrong");
    const {
      dictionary_page_header: dictionary,
      data_page_header: v1,
      data_page_header_v2: v2,
    } = header;
    if (dictionary) {
      checkSize('a dictionary', DICTIONARY_ENTRY_BYTES * dictionary.num_values);
      const next = this.valuesIn('PLAIN', await this.decompress(stored, sizeBytes));
      this.dictionary = [];
      for (let i = 0; i < dictionary.num_values; i++) this.dictionary.push(next());
    } else if (v1) {
      let rest = await this.decompress(stored, sizeBytes);
      const levels = (most: number, encoding: string): Buffer => {
        if (most > 0 && encoding !== 'RLE') throw unknownEncoding(this.leaf.element, encoding);
        const all = rest.subarray(0, most > 0 ? 4 + rest.readUInt32LE() : 0);
        rest = rest.subarray(all.length);
        return all.subarray(4);
      };
      const repetitions = levels(this.leaf.maxRepetition, v1.repetition_level_encoding);
      const definitions = levels(this.leaf.maxDefinition, v1.definition_level_encoding);
      this.begin(v1, repetitions, definitions, rest);
    } else if (v2) {
      const middle = checkSize('a page', v2.repetition_levels_byte_length);
      const end = middle + checkSize('a page', v2.definition_levels_byte_length);
      const rest = stored.subarray(end);
      const values = v2.is_compressed
        ? await this.decompress(rest, checkSize('a page', sizeBytes - end))
        : rest;
      this.begin(v2, stored.subarray(0, middle), stored.subarray(middle, end), values);
    }
  }

  private begin(
    page: { num_values: number; encoding: string },
    repetitions: Buffer,
    definitions: Buffer,
    values: Buffer,
  ): void {
    const count = page.num_values;
    if (!(count >= 0 && count <= this.leftInChunk)) damaged('a page has too many values');
    [this.leftInPage, this.leftInChunk] = [count, this.leftInChunk - count];
    this.nextRepetition = levelsIn(repetitions, this.leaf.maxRepetition);
    this.nextDefinition = levelsIn(definitions, this.leaf.maxDefinition);
    this.nextValue = this.valuesIn(page.encoding, values);
  }

  private valuesIn(encoding: string, bytes: Buffer): Decoder {
    const {
      dictionary,
      leaf: { element, convert },
    } = this;
    if (encoding === 'RLE_DICTIONARY' || encoding === 'PLAIN_DICTIONARY') {
      const next = hybrid(bytes.subarray(1), bytes[0] ?? 1);
      return () => dictionary[next()] ?? damaged('a value is not in its dictionary');
    }
    const next = decoderOf(encoding, bytes, element, this.library);
    return convert ? () => convert(next() as never) : next;
  }

  private async readHeader(): Promise<Header> {
    const { input } = this;
    for (let length = USUAL_HEADER_BYTES; ; length *= 16) {
      const hasMore = await input.fill(length);
      if (holdsThrift(input.bytes, input.at)) break;
      if (!hasMore || length > MAX_HEADER_BYTES) damaged("a page's header does not end");
    }
    const reader = { view: wordsOf(input.bytes), offset: input.at };
    const header = parsing("a page's header", () => this.library.parquetHeader(reader));
    input.at = reader.offset;
    return header;
  }

  private async decompress(stored: Buffer, sizeBytes: number): Promise<Buffer> {
    if (sizeBytes === 0) return Buffer.alloc(0);
    const bytes = await codecOf(this.metadata)(stored, sizeBytes);
    return bytes.length === sizeBytes ? bytes : damaged('a page has the wrong size');
  }
}

function levelsIn(bytes: Buffer, most: number): Decoder<number> {
  const next = hybrid(bytes, 32 - Math.clz32(most));
  return () => {
    const level = next();
    return level <= most ? level : damaged('a level is too high');
  };
}
