// A few bytes of a file can stand for any number of values, so readers ask here before they allocate.
import { formatBytes } from '../../text';
import { damaged, Refusal } from './damage';

/** What a batch of rows should hold, and the most that it may. */
export const BATCH_BYTES = 4 * 1024 * 1024;
const MAX_BATCH_BYTES = 256 * 1024 * 1024;
const MAX_HELD_BYTES = 1024 * 1024 * 1024;
/** About what a value takes in memory besides its bytes. */
const VALUE_BYTES = 32;

/** Fewer rows at a time may still fit. */
export class OversizedBatch extends Refusal {
  constructor() {
    super(
      `a row claims more than ${formatBytes(MAX_BATCH_BYTES)} of memory`,
      'If the file is not damaged, write it again without its largest values.',
    );
  }
}

/** The memory of the columns that are read side by side. */
export class Budget {
  batchBytes = 0;
  private heldBytes = 0;
  private readonly held = new Map<object, number>();

  /** For values of the current batch. */
  add(values: number, sizeBytes = 0): void {
    if (!(values >= 0 && sizeBytes >= 0)) damaged('a length is negative');
    this.batchBytes += values * VALUE_BYTES + sizeBytes;
    if (this.batchBytes > MAX_BATCH_BYTES) throw new OversizedBatch();
  }

  /** For pages and dictionaries, which outlast a batch. It replaces what that holder had. */
  hold(holder: object, sizeBytes: number): void {
    this.heldBytes += sizeBytes - (this.held.get(holder) ?? 0);
    this.held.set(holder, sizeBytes);
    if (this.heldBytes <= MAX_HELD_BYTES) return;
    throw new Refusal(
      `the pages and dictionaries of its columns claim more than ${formatBytes(MAX_HELD_BYTES)} at once`,
      'Import fewer columns at a time, or write it again with smaller pages.',
    );
  }
}
