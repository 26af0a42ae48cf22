import type { ByteWriter } from '../../bytes/byte-writer';
import { uint16At } from '../../bytes/bytes';
import type { ByteReader } from '../format/byte-reader';

const CAPACITY = 127;
const NOT_IN_DICTIONARY = 0xff;

/**
 * Replaces a tag seen earlier in the block by its slot (TagCompressionContext). Both sides must
 * evict alike: the slot used least recently takes the next new tag (LRUDictionary).
 */
export class TagDictionary {
  /** Tags as Latin-1, by slot. */
  private readonly tags: string[] = [];
  private readonly slots = new Map<string, number>();
  private readonly oldestFirst = new Set<number>();

  compress(tags: Buffer, start: number, length: number, out: ByteWriter): void {
    for (let at = start; at < start + length;) {
      const tagLength = uint16At(tags, at);
      const tag = tags.toString('latin1', at + 2, at + 2 + tagLength);
      const slot = this.slots.get(tag);
      if (slot === undefined) {
        out
          .uint8(NOT_IN_DICTIONARY)
          .varint(tagLength)
          .raw(tags, at + 2, tagLength);
        this.add(tag);
      } else {
        out.uint16(slot);
        this.touch(slot);
      }
      at += 2 + tagLength;
    }
  }

  /** Fills the empty `out` with `length` bytes of tags. */
  expand(input: ByteReader, length: number, out: ByteWriter): void {
    while (out.length < length) {
      const tag = this.readTag(input);
      if (out.length + 2 + tag.length > length) throw input.corrupt('a tag overruns its cell');
      const at = out.uint16(tag.length).extend(tag.length);
      out.bytes.write(tag, at, 'latin1');
    }
  }

  private readTag(input: ByteReader): string {
    const first = input.uint8();
    if (first === NOT_IN_DICTIONARY) {
      const tag = input.slice(input.varint()).toString('latin1');
      this.add(tag);
      return tag;
    }
    const slot = (first << 8) | input.uint8();
    const tag = this.tags[slot];
    if (tag === undefined) throw input.corrupt(`a tag refers to the empty dictionary slot ${slot}`);
    this.touch(slot);
    return tag;
  }

  private add(tag: string): void {
    if (tag.length === 0) return;
    let slot = this.tags.length;
    if (slot === CAPACITY) {
      slot = this.oldestFirst.values().next().value!;
      this.slots.delete(this.tags[slot]!);
    }
    this.tags[slot] = tag;
    this.slots.set(tag, slot);
    this.touch(slot);
  }

  private touch(slot: number): void {
    this.oldestFirst.delete(slot);
    this.oldestFirst.add(slot);
  }
}
