import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import type {
  BloomSettings,
  BloomType,
  Cell,
  Compression,
  Encoding,
  ZstdFraming,
} from '../../lib/hfile';
import { cellLines, keyLine, within } from './hfile-cells';
import { cutHFile, rangesAt } from './hfile-memory';
import { type JavaProcess, startJava } from './java-process';

/** The fields of HFileJudgeWriter.java. */
export interface JavaFormat {
  version?: 2 | 3;
  compression?: Compression;
  zstdFraming?: ZstdFraming;
  encoding?: Encoding;
  bloomType?: BloomType;
  prefixLength?: number;
  blockBytes?: number;
  indexBlockBytes?: number;
  bloomChunkBytes?: number;
  checksum?: 'NONE' | 'CRC32' | 'CRC32C';
  bytesPerChecksum?: number;
  tags?: boolean;
  compressTags?: boolean;
  sequenceIds?: boolean;
  /** Values in hex. */
  fileInfo?: Record<string, string>;
  metaBlocks?: Record<string, string>;
}

export interface ReadOptions {
  zstdFraming?: ZstdFraming;
  absentRows?: Buffer[];
  metaBlockNames?: string[];
}

export interface Report {
  forwards: string[];
  backwards: string[];
  /** The cells that a point read would not find, each with the reason. */
  missed: string[];
  metaBlocks: Record<string, string>;
  absentRowsPassed: number;
  checksumFailures: number;
  cellCount: number;
  firstKey?: string;
  lastKey?: string;
  middleRow?: string;
  bloomType: string;
  isBulkLoadResult: boolean;
}

export interface JudgedPiece {
  bytes: Buffer;
  cells: Cell[];
  report: Report;
}

export interface Judge {
  write(cells: readonly Cell[], format?: JavaFormat): Promise<Buffer>;
  read(file: Buffer, options?: ReadOptions): Promise<Report>;
  /** The lines of the cells that a forward scan finds. */
  scan(file: Buffer): Promise<string[]>;
  /** Fails unless HBase finds exactly these cells: forwards, backwards and by point reads. */
  expectCells(file: Buffer, cells: readonly Cell[], options?: ReadOptions): Promise<Report>;
  /** Cuts at the rows, and fails unless HBase finds in each piece the cells of its range. */
  expectCut(
    file: Buffer,
    cells: readonly Cell[],
    rows: Buffer[],
    options?: ReadOptions,
  ): Promise<JudgedPiece[]>;
}

export function javaBloom({ type, prefixLength }: BloomSettings): JavaFormat {
  return { bloomType: type, prefixLength };
}

/** HBase's own writer and reader, in one JVM for the calling test file. */
export function useJudge(): Judge {
  let java: JavaProcess;
  let folder: string;
  let files = 0;
  const newPath = () => path.join(folder, (files++).toString(16));

  beforeAll(async () => {
    folder = await mkdtemp(path.join(tmpdir(), 'hfile-judge-'));
    java = await startJava('HFileJudge');
  }, 600_000);
  afterAll(async () => {
    await java?.close();
    await rm(folder, { recursive: true, force: true });
  });

  async function write(cells: readonly Cell[], format: JavaFormat = {}) {
    const file = newPath();
    await java.call('write', { ...format, path: file, cells: cellLines(cells) });
    return readFile(file);
  }

  async function read(
    bytes: Buffer,
    { zstdFraming, metaBlockNames, absentRows }: ReadOptions = {},
  ) {
    const file = newPath();
    await writeFile(file, bytes);
    const rows = absentRows?.map((row) => row.toString('hex'));
    return java.call<Report>('read', { path: file, zstdFraming, metaBlockNames, absentRows: rows });
  }

  async function scan(bytes: Buffer) {
    const file = newPath();
    await writeFile(file, bytes);
    return (await java.call<Report>('read', { path: file, forwardsOnly: true })).forwards;
  }

  async function expectCells(bytes: Buffer, cells: readonly Cell[], options?: ReadOptions) {
    const report = await read(bytes, options);
    expect(report.checksumFailures).toBe(0);
    expect(report.forwards).toEqual(cellLines(cells));
    expect(report.backwards).toEqual(cellLines(cells.toSorted((a, b) => b.row.compare(a.row))));
    expect(report.missed).toEqual([]);
    expect(report.firstKey).toBe(cells[0] && keyLine(cells[0]));
    expect(report.lastKey).toBe(cells[0] && keyLine(cells.at(-1)!));
    if (cells[0]) {
      const middle = Buffer.from(report.middleRow!, 'hex');
      expect(middle.compare(cells[0].row)).toBeGreaterThanOrEqual(0);
      expect(middle.compare(cells.at(-1)!.row)).toBeLessThanOrEqual(0);
    }
    return report;
  }

  async function expectCut(
    file: Buffer,
    cells: readonly Cell[],
    rows: Buffer[],
    options?: ReadOptions,
  ) {
    const ranges = rangesAt(rows.toSorted(Buffer.compare));
    const judged: JudgedPiece[] = [];
    for (const [i, piece] of (await cutHFile(file, ranges)).entries()) {
      const expected = within(cells, ranges[i]!);
      expect(piece && [piece.firstRow, piece.lastKey.row, piece.sizeBytes]).toEqual(
        expected[0] && [expected[0].row, expected.at(-1)!.row, piece?.bytes.length],
      );
      if (!piece) continue;
      const report = await expectCells(piece.bytes, expected, options);
      judged.push({ bytes: piece.bytes, cells: expected, report });
    }
    return judged;
  }

  return { write, read, scan, expectCells, expectCut };
}
