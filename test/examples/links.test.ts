import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/command';

const PAGES = [
  'README.md',
  ...readdirSync(path.join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

function proseOf(file: string): string {
  return readFileSync(file, 'utf8').replace(/^```[^]*?^```$/gm, '');
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(file: string): string[] {
  return [...proseOf(file).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function resolves(from: string, link: string): boolean {
  const [relative, anchor] = link.split('#');
  const target = relative ? path.join(path.dirname(from), relative) : from;
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test.each(PAGES)('every relative link in %s leads to a file and a heading', (page) => {
  const file = path.join(ROOT, page);
  const links = [...proseOf(file).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);

  expect(links.filter((link) => !resolves(file, link))).toEqual([]);
});

test('a missing file or heading is noticed', () => {
  const readme = path.join(ROOT, 'README.md');

  expect(resolves(readme, 'docs/operating.md#a-load-is-stuck')).toBe(true);
  expect(resolves(readme, 'docs/operating.md#no-such-heading')).toBe(false);
  expect(resolves(readme, '#no-such-heading')).toBe(false);
  expect(resolves(readme, 'docs/no-such-page.md')).toBe(false);
});

test('the README links to every page', () => {
  const readme = proseOf(path.join(ROOT, 'README.md'));

  expect(PAGES.slice(1).filter((page) => !readme.includes(`](${page})`))).toEqual([]);
});
