// Divides the files among sort tasks, and checks afterwards that they met exactly.
//
// A task in the middle of a file may have to guess where its first record starts. The task before
// it knows where its own last record ended, so a chain of matches from the top of the file proves
// that every record was read once. A task that guessed wrongly is done again.
import { sum } from '../../../lib/lists';
import type { FileReader } from '../../../lib/records';
import type { Reading, Slice, ImportFile } from '../../journal';
import { textBytesOf } from '../sizes';

/** Each costs its task a few calls, however small it is. */
const MAX_FILES_PER_TASK = 256;

/** The slices of each task, in input order: a part of one large file, or several whole ones. */
export async function sliceFiles(
  files: ImportFile[],
  sliceBytes: number,
  open: (file: ImportFile) => Promise<FileReader>,
): Promise<Slice[][]> {
  const tasks: Slice[][] = [];
  let roomBytes = 0;
  for (const [number, file] of files.entries()) {
    const top = file.preambleBytes;
    const storedBytes = Math.ceil(sliceBytes * (file.sizeBytes / textBytesOf(file)));
    const cuts = file.sizeBytes > storedBytes ? await (await open(file)).divide(storedBytes) : [];
    if (cuts.length > 0) {
      for (const [i, from] of [top, ...cuts].entries()) {
        tasks.push([{ file, number, from, to: cuts[i], start: i === 0 ? top : undefined }]);
      }
      roomBytes = 0;
      continue;
    }
    if (textBytesOf(file) > roomBytes || tasks.at(-1)!.length === MAX_FILES_PER_TASK) {
      tasks.push([]);
      roomBytes = sliceBytes;
    }
    tasks.at(-1)!.push({ file, number, from: top, start: top });
    roomBytes -= textBytesOf(file);
  }
  return tasks;
}

/** As stored. */
export function sizeOfSlices(slices: Slice[]): number {
  return sum(slices, ({ file, from, to = file.sizeBytes }) =>
    from === file.preambleBytes ? to : to - from,
  );
}

interface Chain {
  /** The leading readings, which are known to be right. Only the last may have stopped early. */
  proven: Reading[];
  /** The tasks to do again, and where they most likely start. For the first that is certain. */
  wrong: { place: number; start: number }[];
}

/** @param readings of the tasks in input order; `undefined` while one is unfinished */
export function checkChain(readings: (Reading | undefined)[]): Chain {
  const chain: Chain = { proven: [], wrong: [] };
  let [isProven, previousFits] = [true, true];
  for (const [place, reading] of readings.entries()) {
    const previous = readings[place - 1];
    const [before, first] = [previous?.slices.at(-1), reading?.slices[0]];
    const goesOn = before !== undefined && before.number === first?.number;
    const fits: boolean = !goesOn || (!previous!.stop && before.end === first.start);
    if (!fits && previousFits && !previous!.stop) chain.wrong.push({ place, start: before!.end });
    isProven &&= reading !== undefined && fits && !previous?.stop;
    if (isProven) chain.proven.push(reading!);
    previousFits = fits;
  }
  return chain;
}

/** For each slice of each reading, how many lines of its file precede it. */
export function linesBefore(readings: Reading[], files: ImportFile[]): number[][] {
  let [file, lines] = [-1, 0];
  return readings.map(({ slices }) =>
    slices.map((slice) => {
      if (slice.number !== file) [file, lines] = [slice.number, files[slice.number]!.preambleLines];
      return (lines += slice.lines) - slice.lines;
    }),
  );
}
