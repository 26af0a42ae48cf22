// Reads damaged files in a process of its own, whose memory is capped. Its argument is a directory
// with `job.json`. It prints a `Report`, and keeps the name of the current case in `current`.
import { openSync, readFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import { hasCode } from '../../../../lib/errors';
import { inputOf, openRecords } from '../../../support/records';
import { mutate, randomFrom } from './mutate';

export interface Subject {
  title: string;
  /** The file's name, as the reader sees it. */
  name: string;
  hex: string;
  options?: object;
}

export interface Job {
  subjects: Subject[];
  /** Each subject is read once for each seed from the first up to the second, or else as it is. */
  seeds?: [number, number];
}

export interface Outcome {
  title: string;
  /** Every eighth seed cuts the file short, to this length. */
  cutTo?: number;
  /** Or else why it was refused. */
  records?: number;
  reason?: string;
}

export interface Report {
  outcomes: Outcome[];
  /** Errors that are not ours, or that do not name the file and a remedy. */
  strays: string[];
  peakBytes: number;
  slowest: { name: string; cpuMs: number };
}

/** A few sound bytes can stand for any number of rows. */
const MAX_RECORDS = 20_000;
/** A shorter file has too little of its format to be told from text. */
const MIN_CUT_BYTES = 200;

/** Takes every path that an import takes: two slices, some or all fields, and whole records. */
async function read({ name, options }: Subject, bytes: Buffer, seed: number): Promise<number> {
  const file = await openRecords(inputOf(name, bytes), options);
  if (!file) return 0;
  const { reader, framing, fields } = file;
  const [cut] = await reader.divide(Math.ceil(bytes.length / 3));
  const wanted = seed % 4 === 1 ? [...fields.keys()].slice(0, 1) : [...fields.keys()];
  const top = framing.preambleBytes;
  await reader.describeRejects();
  let records = 0;
  for (const range of [{ from: top, to: cut, start: top }, ...(cut ? [{ from: cut }] : [])]) {
    for await (const batch of (await reader.openSlice(range, wanted)).batches(0)) {
      const { record } = batch;
      while (batch.next()) {
        if (record.isFatal || ++records === MAX_RECORDS) return records;
        if (!record.problem) for (const index of wanted) record.value(index);
        const raw = records % 7 === seed % 7 && record.raw();
        if (typeof raw === 'function') await raw();
      }
    }
  }
  return records;
}

async function run(dir: string): Promise<Report> {
  const { subjects, seeds }: Job = JSON.parse(readFileSync(path.join(dir, 'job.json'), 'utf8'));
  const current = openSync(path.join(dir, 'current'), 'w');
  const [outcomes, strays] = [[] as Outcome[], [] as string[]];
  let slowest = { name: '', cpuMs: 0 };
  for (const subject of subjects) {
    const original = Buffer.from(subject.hex, 'hex');
    const [first, end] = seeds ?? [0, 1];
    for (let seed = first; seed < end; seed++) {
      const { title, name } = subject;
      writeSync(current, `${title}, seed ${seed}`.padEnd(100), 0);
      const random = randomFrom(seed);
      const isCut = seeds && seed % 8 === 0;
      const cutTo = isCut ? MIN_CUT_BYTES + random(original.length - MIN_CUT_BYTES) : undefined;
      const bytes = seeds && !isCut ? mutate(original, random) : original.subarray(0, cutTo);
      const before = process.cpuUsage();
      try {
        outcomes.push({ title, cutTo, records: await read(subject, bytes, seed) });
      } catch (error) {
        const isClear =
          hasCode(error, 'BadRows', 'InvalidInput') &&
          error.subject.startsWith(name) &&
          error.remedy;
        if (isClear) outcomes.push({ title, cutTo, reason: error.reason });
        else strays.push(`${title}, seed ${seed}: ${error.stack}`);
      }
      const { user, system } = process.cpuUsage(before);
      const cpuMs = Math.round((user + system) / 1000);
      if (cpuMs > slowest.cpuMs) slowest = { name: `${title}, seed ${seed}`, cpuMs };
    }
  }
  return { outcomes, strays, slowest, peakBytes: 1024 * process.resourceUsage().maxRSS };
}

void run(process.argv[2]).then((report) => console.log(JSON.stringify(report)));
