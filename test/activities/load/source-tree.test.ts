import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { locateLocal } from '../../../lib/fs';
import { Findings } from '../../../activities/common/findings';
import { walkSource } from '../../../activities/load/discover-queue/source-tree';
import { scratchDir } from '../../support/tables';

const REGION = 'ab'.repeat(16);

async function walkTableDir(files: Record<string, string>) {
  const dir = await scratchDir();
  for (const [name, contents] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(dir, name)), { recursive: true });
    await writeFile(path.join(dir, name), contents);
  }
  const findings = new Findings();
  const options = { tableFamilies: ['d'], regionDirs: true };
  const { signal } = new AbortController();
  const tree = await walkSource({ findings, signal }, await locateLocal(`file://${dir}`), options);
  return { paths: tree!.candidates.map((file) => file.path), problems: findings.problems };
}

test("a table's directory gives its store files, and none of HBase's own records", async () => {
  const walked = await walkTableDir({
    '.tabledesc/.tableinfo.0000000001': 'x',
    'r1/.regioninfo': 'x',
    'r1/.tmp/d/unfinished': 'x',
    'r1/recovered.edits/1.seqid': '',
    'r1/d/.filelist/f1.1': 'x',
    'r1/d/0a': 'x',
    'r2/d/0a': 'x',
  });

  expect(walked).toEqual({ paths: ['r1/d/0a', 'r2/d/0a'], problems: [] });
});

test.each([
  [`r1/d/0a.${REGION}`, 'a reference or link'],
  [`r1/d/ns=t=${REGION}-0a`, 'a reference or link'],
  ['r1/recovered.edits/0000000000000000007', 'edits from a log'],
])('%s stands for cells that would be missed', async (name, reason) => {
  expect(await walkTableDir({ [name]: 'x' })).toEqual({
    paths: [],
    problems: [expect.stringContaining(reason)],
  });
});
