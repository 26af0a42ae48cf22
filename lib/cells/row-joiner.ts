import { ByteWriter } from '../bytes/byte-writer';
import { CellView, compareRows, firstCellAt, type Dictionary, type RowSink } from './fragment';

const FRAGMENT_BYTES = 64 * 1024;

/** Makes fragments of a row whose cells come from several. Of equal keys it keeps the first. */
export class RowJoiner {
  duplicates = 0;
  private readonly fragment = new ByteWriter();
  private readonly last: CellView;
  /** 0 before the row's first cell. */
  private lastAt = 0;

  constructor(
    dictionary: Dictionary,
    private readonly sink: RowSink,
  ) {
    this.last = new CellView(dictionary);
  }

  /** Whether it is joining the row of this fragment. */
  isOn(words: DataView, at: number): boolean {
    return this.lastAt > 0 && compareRows(this.fragment.words, 0, words, at) === 0;
  }

  /** Ends any earlier row, and starts the row of this fragment. */
  begin(bytes: Buffer, at: number): void {
    this.end();
    this.fragment.clear().raw(bytes, at, firstCellAt(bytes, at) - at);
  }

  add(cell: CellView): void {
    const { fragment, lastAt } = this;
    if (lastAt > 0 && this.last.read(fragment.bytes, lastAt).compareTo(cell) === 0) {
      this.duplicates++;
      return;
    }
    if (fragment.length >= FRAGMENT_BYTES) this.end();
    this.lastAt = fragment.length;
    fragment.raw(cell.bytes, cell.start, cell.end - cell.start);
  }

  end(): void {
    if (this.lastAt === 0) return;
    const { fragment } = this;
    fragment.bytes.writeInt32BE(fragment.length);
    this.sink.add(fragment, 0);
    fragment.length = firstCellAt(fragment.bytes, 0);
    this.lastAt = 0;
  }
}
