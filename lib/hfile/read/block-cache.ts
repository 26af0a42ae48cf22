import { inBackground } from '../../pacing';
import type { BlockRef } from '../format/block';

/** Remembers what was made from the blocks used most recently, up to a total of their sizes. */
export class BlockCache<T> {
  private readonly oldestFirst = new Map<string, { value: Promise<T>; sizeBytes: number }>();
  private sizeBytes = 0;

  constructor(private readonly limitBytes: number) {}

  get({ offset, sizeBytes }: BlockRef, kind: string, load: () => Promise<T>): Promise<T> {
    const id = `${kind} ${offset} ${sizeBytes}`;
    const entry = this.oldestFirst.get(id) ?? { value: inBackground(load()), sizeBytes };
    if (!this.oldestFirst.delete(id)) this.sizeBytes += sizeBytes;
    for (const [oldId, old] of this.oldestFirst) {
      if (this.sizeBytes <= this.limitBytes) break;
      this.oldestFirst.delete(oldId);
      this.sizeBytes -= old.sizeBytes;
    }
    this.oldestFirst.set(id, entry);
    return entry.value;
  }
}
