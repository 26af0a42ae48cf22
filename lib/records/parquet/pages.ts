// Reads the pages of one leaf of one row group, and gives their entries.
import { crc32 } from '@node-rs/crc32';
import { EMPTY } from '../../bytes/bytes';
import { wordsOf } from '../../bytes/words';
import { hasCode } from '../../errors';
import { blockFramed } from '../../hfile/codecs/framing';
import { lz4 } from '../../hfile/codecs/lz4';
import type { Budget } from '../binary/budget';
import { CODECS, NOWHERE, unknownCodec, type Decompress } from '../binary/codecs';
import { countPresent, withNulls, type Column } from '../binary/column';
import { checkSize, damaged, parsing } from '../binary/damage';
import type { Input } from '../binary/input';
import { decoderOf, DELTA_BYTES, unknownEncoding } from './encodings';
import { Hybrid } from './hybrid';
import { holdsThrift, type ColumnMetaData, type Library } from './library';
import { dictionaryOf, type Decoder, type Dictionary } from './plain';
import type { Leaf } from './schema';

type Header = ReturnType<Library['parquetHeader']>;

/** A header holds a page's least and greatest value, which some writers do not shorten. */
const [USUAL_HEADER_BYTES, MAX_HEADER_BYTES] = [1024, 64 * 1024 * 1024];
/** Where a value starts, and its length. */
const DICTIONARY_ENTRY_BYTES = 8;
const HIGH_LEVEL = 'a level is too high';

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
      .decompress(stored, sizeBytes, NOWHERE)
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

export class Pages {
  /** How many entries the current page still has. */
  leftInPage = 0;
  /** The entries in later pages. */
  private leftInChunk: number;
  private dictionary: Dictionary = { size: 0, pick: () => [] };
  private dictionaryBytes = 0;
  private values!: Decoder;
  private definitions!: Hybrid;
  private repetitions!: Hybrid;

  constructor(
    private readonly input: Input,
    private readonly metadata: ColumnMetaData,
    readonly leaf: Leaf,
    private readonly budget: Budget,
    private readonly library: Library,
  ) {
    this.leftInChunk = Number(metadata.num_values);
    if (metadata.type !== leaf.element.type) damaged(`column ${leaf.element.name} has two types`);
  }

  get isAtEnd(): boolean {
    return this.leftInPage === 0 && this.leftInChunk === 0;
  }

  /** Goes on to a page that has entries left, and returns how many. */
  async reach(): Promise<number> {
    if (this.isAtEnd) damaged(`column ${this.leaf.element.name} has too few values`);
    while (this.leftInPage === 0) await this.nextPage();
    return this.leftInPage;
  }

  /** The next entries of the current page. One that is not fully defined has the value NULL. */
  take(count: number): { values: Column; definitions: Uint32Array } {
    const { maxDefinition } = this.leaf;
    this.leftInPage -= count;
    const definitions = this.definitions.take(count, maxDefinition, HIGH_LEVEL);
    const stored = this.values(countPresent(definitions, maxDefinition));
    return { values: withNulls(stored, definitions, maxDefinition), definitions };
  }

  /** For a leaf in a list, it goes with each `take`. */
  takeRepetitions(count: number): Uint32Array {
    return this.repetitions.take(count, this.leaf.maxRepetition, HIGH_LEVEL);
  }

  private async nextPage(): Promise<void> {
    const header = await this.readHeader();
    const {
      dictionary_page_header: dictionary,
      data_page_header: v1,
      data_page_header_v2: v2,
    } = header;
    const sizeBytes = checkSize('a page', header.uncompressed_page_size);
    const storedBytes = checkSize('a page', header.compressed_page_size);
    const { num_values: count, encoding } = dictionary ?? v1 ?? v2 ?? { num_values: 0 };
    if (!Number.isInteger(count) || count < 0 || (!dictionary && count > this.leftInChunk)) {
      damaged('a page has a wrong number of values');
    }
    if (dictionary) {
      this.dictionaryBytes = sizeBytes + checkSize('a dictionary', DICTIONARY_ENTRY_BYTES * count);
    }
    const deltaBytes = encoding?.startsWith('DELTA') ? DELTA_BYTES * count : 0;
    this.budget.hold(this, this.dictionaryBytes + (dictionary ? 0 : sizeBytes + deltaBytes));

    const stored = await this.input.take(storedBytes);
    if (header.crc !== undefined && (crc32(stored) | 0) !== header.crc) {
      damaged("a page's checksum is wrong");
    }
    if (dictionary) {
      this.dictionary = dictionaryOf(await this.decompress(stored, sizeBytes), count, this.leaf);
    } else if (v1) {
      const { maxRepetition, maxDefinition } = this.leaf;
      const all = await this.decompress(stored, sizeBytes);
      const [repetitions, rest] = this.splitLevels(
        all,
        maxRepetition,
        v1.repetition_level_encoding,
      );
      const [definitions, bytes] = this.splitLevels(
        rest,
        maxDefinition,
        v1.definition_level_encoding,
      );
      this.begin(v1, repetitions, definitions, bytes);
    } else if (v2) {
      const middle = checkSize('a page', v2.repetition_levels_byte_length);
      const end = middle + checkSize('a page', v2.definition_levels_byte_length);
      const rest = stored.subarray(end);
      const bytes = v2.is_compressed
        ? await this.decompress(rest, checkSize('a page', sizeBytes - end))
        : rest;
      this.begin(v2, stored.subarray(0, middle), stored.subarray(middle, end), bytes);
    }
  }

  /** In the first version of a page, levels follow their length, if the leaf has any. */
  private splitLevels(bytes: Buffer, most: number, encoding: string): [Buffer, rest: Buffer] {
    if (most === 0) return [EMPTY, bytes];
    if (encoding !== 'RLE') throw unknownEncoding(this.leaf, encoding);
    const end = bytes.length < 4 ? Infinity : 4 + bytes.readUInt32LE();
    if (end > bytes.length) damaged('the levels do not fit their page');
    return [bytes.subarray(4, end), bytes.subarray(end)];
  }

  private begin(
    { num_values: entries, encoding }: { num_values: number; encoding: string },
    repetitions: Buffer,
    definitions: Buffer,
    bytes: Buffer,
  ): void {
    const { leaf, dictionary, budget, library } = this;
    this.leftInPage = entries;
    this.leftInChunk -= entries;
    this.repetitions = new Hybrid(repetitions, 32 - Math.clz32(leaf.maxRepetition));
    this.definitions = new Hybrid(definitions, 32 - Math.clz32(leaf.maxDefinition));
    this.values = decoderOf({ encoding, bytes, entries, leaf, dictionary, budget, library });
  }

  private async readHeader(): Promise<Header> {
    const { input } = this;
    for (let length = USUAL_HEADER_BYTES; !holdsThrift(input.bytes, input.at); length *= 16) {
      const before = input.available;
      if (length <= before) continue;
      if (length <= MAX_HEADER_BYTES) await input.fill(length);
      if (input.available === before) damaged("a page's header does not end");
    }
    const reader = { view: wordsOf(input.bytes), offset: input.at };
    const header = parsing("a page's header", () => this.library.parquetHeader(reader));
    input.at = reader.offset;
    return header;
  }

  private async decompress(stored: Buffer, sizeBytes: number): Promise<Buffer> {
    if (sizeBytes === 0) return EMPTY;
    const bytes = await codecOf(this.metadata)(stored, sizeBytes);
    return bytes.length === sizeBytes ? bytes : damaged('a page has the wrong size');
  }
}
