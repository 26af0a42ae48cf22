import { ColumnEncoder, type RecordEncoder } from '../../../lib/mapping/column-encoder';
import type { Dictionary } from '../../../lib/cells/fragment';
import { MapperEncoder } from '../../../lib/mapping/mapper-encoder';
import { guessRecordStart } from '../../../lib/records/text/record-start';
import { MAX_RECORD_BYTES, RecordScanner, type Dialect } from '../../../lib/records/text/scanner';
import { SortBuffer } from '../../../lib/cells/sort-buffer';
import { hasCode } from '../../../lib/errors';
import { shareEventLoop } from '../../../lib/pacing';
import type {
  ImportOutcome,
  ImportRules,
  Journal,
  Layout,
  Reading,
  Slice,
  SortTask,
} from '../../journal';
import type { StepContext } from '../../common/cluster';
import { formatBytes } from '../../../lib/text';
import { dictionaryOf, writeRowsAsHFiles } from './hfile-output';
import type { MapperRunner } from '../../../lib/mapping/mapper-runner';
import { RejectLog } from '../rejects';
import { writeRun, type RowSource } from './runs';
import { sortBufferBytes } from '../sizes';
import { assertUnchanged, MARGIN_BYTES, TextSource } from '../input-file';
import { failureOf } from '../hand-over';

type TextLayout = Layout & Dialect;

const RECORDS_PER_TURN = 1 << 16;
/** A mapper shares its thread with the worker, so its sorts come in short turns. */
const MAPPER_SORT_FRAGMENTS = 500_000;
/** Each of a mapper's turns has a cost, so it waits for enough text to fill one. */
const MAPPER_TURN_BYTES = 1024 * 1024;

/** Parses a task's slices into sorted runs, or into HFiles if they are all the input and fit. */
export class Sort {
  private readonly reading: Reading = {
    slices: [],
    rowsRead: 0,
    rowsImported: 0,
    rowsRejected: 0,
    cells: 0,
  };
  private readonly outcome: ImportOutcome = {
    reading: this.reading,
    runs: [],
    files: [],
    duplicates: 0,
  };
  private readonly dictionary: Dictionary;
  private readonly buffer: SortBuffer;
  private readonly rejects: RejectLog;

  constructor(
    private readonly context: StepContext,
    private readonly journal: Journal,
    private readonly rules: ImportRules,
    private readonly runner: MapperRunner | undefined,
  ) {
    this.dictionary = dictionaryOf(rules);
    this.buffer = SortBuffer.take(sortBufferBytes(rules), runner && MAPPER_SORT_FRAGMENTS);
    this.rejects = new RejectLog(context, journal);
  }

  async run({ slices, cuts }: SortTask): Promise<ImportOutcome> {
    const { context, reading, outcome } = this;
    try {
      for (const slice of slices) {
        // A change explains any failure better than the failure itself does.
        await this.read(slice).finally(() => assertUnchanged(context, slice.file));
        if (reading.stop) return outcome;
      }
      reading.rejects = await this.rejects.close();
      await this.spill(outcome.runs.length === 0 ? cuts : undefined);
      return outcome;
    } catch (error) {
      if (!hasCode(error, 'BadRows', 'SourceChanged')) throw error;
      return { failure: failureOf(error), runs: [], files: [], duplicates: 0 };
    } finally {
      this.rejects.abandon();
      this.buffer.release();
    }
  }

  private async read(slice: Slice): Promise<void> {
    const { context, reading } = this;
    const { file, number, to } = slice;
    context.report(`Reading ${file.name} from byte ${slice.from}`);
    const layout = this.rules.layouts[file.layout] as TextLayout;
    const source = await TextSource.open(context, this.journal, file);
    const start = slice.start ?? (await guessStart(source, layout, slice.from));
    const [scanner, encoder] = [new RecordScanner(layout), this.encoderFor(file.name, layout)];
    const lastOffset = (to ?? Infinity) - start;
    const isDone = (): boolean => scanner.offset > lastOffset || reading.stop !== undefined;

    const encode = (records: number): boolean =>
      this.encodeSome(scanner, encoder, lastOffset, records);
    // Only a slice at the top of its file knows how many lines precede it.
    const where = (): string =>
      start === file.preambleBytes
        ? `line ${file.preambleLines + scanner.line + 1} of ${file.name}`
        : `the row at byte ${start + scanner.dropped + scanner.recordStart} of ${file.name}`;

    const consume = async (): Promise<void> => {
      while (this.takeTurn(encode, where)) {
        if (this.buffer.isFull) await this.spill();
        await this.rejects.drain();
        await shareEventLoop();
      }
      if (isDone() || !scanner.isOverlong) return;
      const hint = layout.format === 'csv' ? ', or has a quote that is never closed' : '';
      const reason = `it is longer than ${formatBytes(MAX_RECORD_BYTES)}${hint}`;
      reading.stop = { fatal: { slice: reading.slices.length, line: scanner.nextLine, reason } };
    };
    for await (const chunk of source.from(start, to ?? Infinity)) {
      scanner.append(chunk);
      const isShort = scanner.end - scanner.position < MAPPER_TURN_BYTES;
      if (this.runner && isShort && scanner.dropped + scanner.end < lastOffset) continue;
      await consume();
      if (isDone()) break;
    }
    scanner.ended = true;
    await consume();
    reading.slices.push({ number, start, end: start + scanner.offset, lines: scanner.nextLine });
  }

  /** False once it needs more bytes, or is done. */
  private takeTurn(encode: (records: number) => boolean, where: () => string): boolean {
    const { runner, buffer, context } = this;
    if (!runner) return encode(RECORDS_PER_TURN);
    context.signal.throwIfAborted();
    let hasMore = true;
    runner.takeTurn(context.cluster.settings, () => (hasMore = encode(1)) && !buffer.isFull, where);
    return hasMore;
  }

  private encodeSome(
    scanner: RecordScanner,
    encoder: RecordEncoder,
    lastOffset: number,
    records: number,
  ): boolean {
    const { reading, buffer } = this;
    for (let left = records; left > 0 && !buffer.isFull; left--) {
      if (reading.stop || scanner.offset > lastOffset || !scanner.next()) return false;
      if (scanner.isBlank) continue;
      reading.rowsRead++;
      const problem = scanner.problem ?? encoder.encode(scanner, buffer);
      if (problem === undefined) reading.rowsImported++;
      else {
        this.reject(scanner, problem);
        break;
      }
    }
    return true;
  }

  private reject(scanner: RecordScanner, problem: string): void {
    const { reading } = this;
    const lines = scanner.nextLine - scanner.line;
    const reason =
      lines > 1 && !scanner.isAdrift ? `${problem} (the row takes ${lines} lines)` : problem;
    const row = { slice: reading.slices.length, line: scanner.line, reason };
    if (scanner.isAdrift) {
      reading.stop = { fatal: row };
      return;
    }
    reading.firstBadRow ??= row;
    if (++reading.rowsRejected > this.rules.maxBadRows) reading.stop = {};
    else this.rejects.add(row, scanner.record());
  }

  private encoderFor(file: string, { columns, names, minFields }: Layout): RecordEncoder {
    const { skipEmpty, formats } = this.rules;
    if (!this.runner) return new ColumnEncoder(columns!, this.dictionary, skipEmpty, minFields);
    const families = formats?.map(([family]) => family);
    return new MapperEncoder(this.runner.mapper, { file, names, families, skipEmpty });
  }

  /** With cuts it writes HFiles, and otherwise a run. */
  private async spill(cuts?: string[]): Promise<void> {
    const { context, journal, buffer, outcome } = this;
    if (buffer.length === 0) return;
    context.report(`Sorting ${formatBytes(buffer.length)}`);
    const rows: RowSource = (sink) => buffer.sortInto(sink, this.dictionary);
    const made = await (cuts
      ? writeRowsAsHFiles(context, journal, this.rules, cuts, rows)
      : writeRun(context, journal, buffer.length, rows));
    outcome.runs.push(...made.runs);
    outcome.files = made.files;
    outcome.duplicates += made.duplicates;
    this.reading.cells += buffer.cells;
    buffer.clear();
  }
}

async function guessStart(source: TextSource, layout: TextLayout, from: number): Promise<number> {
  const fieldCount = (layout.columns ?? layout.names)?.length;
  for (let length = MARGIN_BYTES; ; length *= 8) {
    const bytes = await source.read(from, length);
    const ended = from + bytes.length === source.file.sizeBytes;
    const offset = guessRecordStart(layout, fieldCount, bytes, ended);
    if (offset !== undefined || length >= MAX_RECORD_BYTES) return from + (offset ?? bytes.length);
  }
}
