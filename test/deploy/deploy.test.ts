import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { start, succeed } from '../support/command';

const RULES = readFileSync('deploy/prometheus-rules.yml', 'utf8');
// `npm test` cannot fetch these programs. CI installs them, and runs these tests too.
const BY_CI = { tags: ['long'] };

test('promtool accepts the rules, and each alert fires when it should', BY_CI, async () => {
  expect(await succeed('promtool', ['test', 'rules', 'test/deploy/rules-test.yml'])).toContain(
    'SUCCESS',
  );
});

test('each alert links to a section of the runbook', () => {
  const links = [...RULES.matchAll(/runbook_url: (\S+)#(\S+)/g)];
  expect(links).toHaveLength(RULES.match(/- alert:/g).length);
  for (const [, page, anchor] of links) {
    const headings = readFileSync(page, 'utf8').match(/(?<=^#+ ).*/gm);
    expect(headings.map((heading) => heading.toLowerCase().replaceAll(' ', '-'))).toContain(anchor);
  }
});

test('systemd accepts the unit without a warning', BY_CI, async () => {
  const { ended } = start('systemd-analyze', ['verify', 'deploy/hbase-bulkload-worker.service']);
  expect(await ended).toEqual({ code: 0, stdout: '', stderr: '' });
});
