/** What PREFIX, DIFF and FAST_DIFF share (BufferedDataBlockEncoder). */
import { ByteWriter } from '../../bytes/byte-writer';
import { EMPTY, uint16At } from '../../bytes/bytes';
import type { ByteReader } from '../format/byte-reader';
import { checkKey, KEY_END_BYTES } from '../format/keys';
import type { RawCell } from '../format/raw-cell';
import type { LastKey } from '../write/last-key';
import { BlockEncoder } from './block-encoder';
import { CellCursor } from './cell-cursor';
import { ENCODING_IDS, type CellLayout } from './layout';
import { TagDictionary } from './tag-dictionary';

const MAX_TAGS_BYTES = 0xffff;

export abstract class DeltaCursor extends CellCursor {
  /** The previous key, until it has been rebuilt into the next one. */
  protected readonly key = new ByteWriter();
  /** With its length byte. DIFF and FAST_DIFF store it once for each block. */
  protected family = EMPTY;
  private readonly expanded: { dictionary: TagDictionary; tags: ByteWriter } | undefined;

  constructor(input: ByteReader, layout: CellLayout) {
    input.skip(4); // The size without encoding.
    super(input, layout);
    if (layout.hasCompressedTags) {
      this.expanded = { dictionary: new TagDictionary(), tags: new ByteWriter() };
    }
  }

  protected abstract decodeKeyAndValue(): void;

  protected decode(): void {
    const { cell, key, input, layout } = this;
    this.decodeKeyAndValue();
    cell.setKey(key);
    checkKey(key.bytes, 0, key.length, input.place);
    if (layout.hasTags) this.decodeTags();
    if (layout.hasSequenceIds) cell.sequenceId = input.vlong();
  }

  protected keepKeyPrefix(length: number): void {
    if (length > this.key.length)
      throw this.input.corrupt('a key shares more than the last one had');
    this.key.length = length;
  }

  protected readKeyUpTo(end: number): void {
    const length = end - this.key.length;
    this.key.raw(this.input.bytes, this.input.skip(length), length);
  }

  /** Rebuilds row, family and qualifier, for encodings that leave the family out. */
  protected readColumn(keyLength: number, common: number): void {
    const { key } = this;
    const newRow = key.length === 0 || common < 2 + uint16At(key.bytes, 0);
    this.keepKeyPrefix(common);
    if (newRow) {
      if (common < 2) this.readKeyUpTo(2);
      this.readKeyUpTo(2 + uint16At(key.bytes, 0));
      key.raw(this.family);
    }
    this.readKeyUpTo(keyLength - KEY_END_BYTES);
  }

  private decodeTags(): void {
    const { cell, input, expanded } = this;
    cell.tagsLength = input.varint();
    if (cell.tagsLength > MAX_TAGS_BYTES) {
      throw input.corrupt(`a cell claims ${cell.tagsLength} bytes of tags`);
    }
    if (expanded) {
      expanded.dictionary.expand(input, cell.tagsLength, expanded.tags.clear());
      cell.tags = expanded.tags.bytes;
    } else {
      cell.tagsStart = input.skip(cell.tagsLength);
    }
  }
}

export abstract class DeltaEncoder extends BlockEncoder {
  private readonly dictionary: TagDictionary | undefined;

  constructor(layout: CellLayout, capacityBytes: number) {
    super(layout, capacityBytes);
    this.out.uint16(ENCODING_IDS[layout.encoding]).int32(0);
    if (layout.hasCompressedTags) this.dictionary = new TagDictionary();
  }

  override finish(): Buffer {
    this.out.bytes.writeInt32BE(Math.min(this.plainBytes, 2 ** 31 - 1), 2);
    return this.out.view();
  }

  protected abstract encodeKeyAndValue(cell: RawCell, last: LastKey): void;

  protected encode(cell: RawCell, last: LastKey): void {
    const { out, dictionary } = this;
    this.encodeKeyAndValue(cell, last);
    if (this.layout.hasTags) {
      out.varint(cell.tagsLength);
      if (dictionary) dictionary.compress(cell.tags, cell.tagsStart, cell.tagsLength, out);
      else out.raw(cell.tags, cell.tagsStart, cell.tagsLength);
    }
    this.writeSequenceId(cell);
  }

  /** The shared bytes of row, family and qualifier. HBase's seeks rely on it going no further. */
  protected commonColumnBytes(last: LastKey): number {
    return this.cellCount === 0 ? 0 : last.sharedColumnBytes;
  }

  /** The counterpart of DeltaCursor.readColumn. */
  protected writeColumn({ key, keyWords, keyStart, keyLength }: RawCell, common: number): void {
    const rowEnd = 2 + uint16At(key, keyStart);
    let from = common;
    if (common < rowEnd) {
      this.out.rawWords(keyWords, keyStart + common, rowEnd - common);
      from = rowEnd + 1 + key[keyStart + rowEnd]!;
    }
    this.out.rawWords(keyWords, keyStart + from, keyLength - KEY_END_BYTES - from);
  }
}
