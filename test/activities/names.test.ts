import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createActivities } from '../../activities';

test('a search for the name in the Temporal UI finds the function, in a file of that name', () => {
  const names = Object.keys(createActivities(undefined, undefined));
  const files = readdirSync('activities', { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .map((path) => [path, readFileSync(`activities/${path}`, 'utf8')]);
  expect(names).toContain('tryAtomicRegionLoad');
  for (const name of names) {
    const found = files.filter(([, text]) => text.includes(`hbase.${name}:`));
    expect(found, name).toHaveLength(1);
    const [path, text] = found[0];
    expect(path.replaceAll('-', '')).toMatch(new RegExp(`/${name}\\.ts$`, 'i'));
    expect(text).toContain(`function ${name}(`);
  }
});
