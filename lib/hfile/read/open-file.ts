import { BulkLoadError } from '../../errors';
import { parseBloomIndex, type BloomIndex } from '../bloom/bloom-index';
import { parseBloomSettings } from '../bloom/bloom-settings';
import { codecFor, type Codec, type CodecChoice } from '../codecs';
import { createCursor, type CellCursor, type CellLayout } from '../encodings';
import { corrupt, type Place } from '../file-errors';
import { Block, hasBlockMagic, type BlockRef, type Magic } from '../format/block';
import type { ByteReader } from '../format/byte-reader';
import {
  INFO,
  parseFileInfo,
  parseLayout,
  requiredEntry,
  type FileInfo,
} from '../format/file-info';
import { readRootEntries, type IndexEntry } from '../format/index-format';
import { checkKey, compareKeys, familyAt } from '../format/keys';
import { describeFamilies } from '../format/raw-cell';
import { parseTrailer, type Trailer } from '../format/trailer';
import type { BloomSettings, ByteSource, HFileInfo } from '../types';
import { FileBytes } from './file-bytes';
import { checkIndexKeys } from './index-reader';
import { readSection, type Section } from './load-on-open';

/** After the entries of a root that has leaves, this many bytes locate the middle key. */
const MIDDLE_KEY_BYTES = 16;

/** A file's trailer and load-on-open section, parsed and checked, and the way to its blocks. */
export class OpenFile {
  readonly name: string;
  readonly codecChoice: CodecChoice;
  readonly codec: Codec;
  readonly checksum: HFileInfo['checksum'];
  readonly rootIndex: IndexEntry[];
  readonly metaIndex: IndexEntry[];
  readonly fileInfo: FileInfo;
  readonly fileInfoPlace: Place;
  readonly layout: CellLayout;
  /** Absent if there are no cells. */
  readonly lastKey: Buffer | undefined;
  readonly bloom: { settings: BloomSettings; index: BloomIndex } | undefined;
  readonly deleteFamilyBloom: BloomIndex | undefined;

  private constructor(
    readonly bytes: FileBytes,
    readonly trailer: Trailer,
    section: Section,
  ) {
    const { fileInfo, generalBloom, deleteFamilyBloom } = section;
    this.name = bytes.source.name;
    this.codecChoice = section.codecChoice;
    this.codec = codecFor(section.codecChoice);
    this.checksum = section.checksum;
    this.fileInfo = parseFileInfo(fileInfo);
    this.fileInfoPlace = fileInfo.place;
    this.layout = parseLayout(this.fileInfo, fileInfo.place);
    const middleKeyBytes = trailer.indexLevels > 1 ? MIDDLE_KEY_BYTES : 0;
    this.rootIndex = parseRoot(section.rootIndex, trailer.rootIndexCount, middleKeyBytes);
    checkIndexKeys(this.rootIndex, section.rootIndex.place);
    this.metaIndex = parseRoot(section.metaIndex, trailer.metaBlockCount, 0);
    this.lastKey = trailer.cellCount > 0 ? this.parseLastKey() : undefined;
    this.bloom = generalBloom && this.parseGeneralBloom(generalBloom);
    this.deleteFamilyBloom = deleteFamilyBloom && parseBloomIndex(deleteFamilyBloom);
    if (trailer.cellCount > 0) this.checkDataOffsets();
  }

  static async open(source: ByteSource): Promise<OpenFile> {
    const bytes = await FileBytes.open(source);
    const trailer = parseTrailer(bytes.tail, source.name, source.sizeBytes);
    if (!trailer) throw await notAnHFile(bytes);
    return new OpenFile(bytes, trailer, await readSection(bytes, trailer));
  }

  placeOf({ offset }: BlockRef): Place {
    return { name: this.name, offset };
  }

  /** The block may share the source's memory: clone it before patching. */
  async readBlock(ref: BlockRef, magic: Magic): Promise<Block> {
    return Block.parse(await this.bytes.read(ref.offset, ref.sizeBytes), this.placeOf(ref), magic);
  }

  async cursorOn(block: Block): Promise<CellCursor> {
    return createCursor(await block.payload(this.codec), this.layout, block.place);
  }

  /** The family of the cursor's cell, which must be that of the file's last key. */
  checkedFamily({ cell, place }: CellCursor): Buffer {
    const [expected, found] = [familyAt(this.lastKey!, 0), familyAt(cell.key, cell.keyStart)];
    if (!expected.equals(found)) throw corrupt(place, describeFamilies(expected, found));
    return expected;
  }

  private parseLastKey(): Buffer {
    const place = this.fileInfoPlace;
    const key = requiredEntry(this.fileInfo, INFO.lastKey, place).bytes;
    checkKey(key, 0, key.length, place);
    if (compareKeys(this.rootIndex.at(-1)!.key, key) > 0) {
      throw corrupt(place, "the file's last key is before the end of its index");
    }
    return key;
  }

  /** Like HBase, ignores a filter whose type the file-info does not give. */
  private parseGeneralBloom(input: ByteReader): OpenFile['bloom'] {
    const settings = parseBloomSettings(this.fileInfo, this.fileInfoPlace);
    if (!settings) return undefined;
    const index = parseBloomIndex(input);
    if (settings.type === 'ROWCOL') checkIndexKeys(index.chunks, input.place);
    return { settings, index };
  }

  /** HBase scans between these two offsets, so wrong ones would hide cells. */
  private checkDataOffsets(): void {
    const { firstDataBlockOffset: first, lastDataBlockOffset: last, indexLevels } = this.trailer;
    const [firstEntry, lastEntry] = [this.rootIndex[0]!, this.rootIndex.at(-1)!];
    const agree =
      indexLevels === 1
        ? first === firstEntry.offset && last === lastEntry.offset
        : first >= 0 && first <= last && first < firstEntry.offset && last < lastEntry.offset;
    if (!agree) {
      throw corrupt(
        this.trailer.place,
        'the trailer and the index disagree on where the data blocks are',
      );
    }
  }
}

async function notAnHFile(bytes: FileBytes): Promise<BulkLoadError> {
  const { name, sizeBytes } = bytes.source;
  const startsWell = hasBlockMagic(await bytes.read(0, Math.min(8, sizeBytes)));
  return new BulkLoadError('NotAnHFile', {
    subject: name,
    reason: startsWell
      ? `truncated: it starts like an HFile but ends after ${sizeBytes} bytes without a trailer`
      : `truncated or not an HFile: its ${sizeBytes} bytes do not end in a trailer`,
    remedy: startsWell
      ? 'Check that its producer has finished, or produce it again.'
      : 'Move it away, or produce it again.',
  });
}

function parseRoot(input: ByteReader, count: number, trailingBytes: number): IndexEntry[] {
  const entries = readRootEntries(input, count);
  if (input.remaining !== trailingBytes) {
    throw input.corrupt(
      `the index does not end after the ${count} entries that the trailer claims`,
    );
  }
  return entries;
}
