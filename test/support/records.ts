import {
  loadReader,
  readHead,
  type FieldNeeds,
  type FileHead,
  type FileReader,
  type InputBytes,
  type ReadOptions,
} from '../../lib/records';
import type { Value } from '../../lib/values/types';

/** Those of a mapping that takes whatever fields there are, by name. */
export const ANY_FIELDS: FieldNeeds = {
  isByPosition: false,
  names: [],
  problemIn: () => undefined,
  looksLikeHeader: () => false,
};

/** A file in memory, which gives its bytes in chunks of at most this size. */
export function inputOf(name: string, contents: string | Buffer, chunkBytes = 50_000): InputBytes {
  const bytes = Buffer.from(contents);
  return {
    name,
    sizeBytes: bytes.length,
    async *stream(offset, length) {
      const wanted = bytes.subarray(offset, offset + length);
      for (let at = 0; at < length; at += chunkBytes) yield wanted.subarray(at, at + chunkBytes);
    },
  };
}

export interface OpenFile extends FileHead {
  reader: FileReader;
}

/** `undefined` if the file has no rows. */
export async function openRecords(
  input: InputBytes,
  options: Partial<ReadOptions> = {},
): Promise<OpenFile | undefined> {
  const head = await readHead(input, options, ANY_FIELDS);
  if (!head) return undefined;
  // As it comes back from the journal.
  const { layout, framing } = JSON.parse(JSON.stringify(head)) as FileHead;
  const reader = (await loadReader(layout.format))!.open({ ...input, ...framing, layout });
  return { ...head, reader };
}

export interface Reading {
  /** By default the file is one slice. */
  sliceBytes?: number;
  wanted?: number[];
}

/** The values of each record, or why it is not well-formed. */
export type Row = Value[] | string;

/** Reads the slices in turn. As in an import, one that guessed its start wrongly is opened again. */
export async function* rowsOf(
  { reader, framing }: OpenFile,
  { sliceBytes, wanted }: Reading = {},
): AsyncGenerator<Row> {
  const cuts = sliceBytes ? await reader.divide(sliceBytes) : [];
  let end = framing.preambleBytes;
  for (const [i, from] of [end, ...cuts].entries()) {
    const range = { from, to: cuts[i] };
    let slice = await reader.openSlice({ ...range, start: i === 0 ? end : undefined }, wanted);
    if (i > 0 && slice.start !== end)
      slice = await reader.openSlice({ ...range, start: end }, wanted);
    if (i > 0 && slice.start !== end) throw new Error(`Slice ${i} does not start at ${end}`);
    for await (const batch of slice.batches(0)) {
      const { record } = batch;
      while (batch.next()) {
        const indexes = wanted ?? [...Array(record.fieldCount).keys()];
        yield record.problem ?? indexes.map((index) => record.value(index));
        if (record.isFatal) return;
      }
    }
    end = slice.end;
  }
}

export async function readRows(
  input: InputBytes,
  options: Partial<ReadOptions> & Reading = {},
): Promise<Row[]> {
  const file = await openRecords(input, options);
  const rows: Row[] = [];
  if (file) for await (const row of rowsOf(file, options)) rows.push(row);
  return rows;
}
