import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import path from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasSettings, loadSettings, type Settings } from '../../../lib/settings';

afterEach(() => vi.unstubAllEnvs());

function property(name: string, value: string, extra = ''): string {
  return `<property><name>${name}</name><value>${value}</value>${extra}</property>`;
}

/** The first item is on line 2. */
function site(...items: string[]): string {
  const open = '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">';
  return [open, ...items, '</configuration>'].join('\n');
}

function directory(files: Record<string, string | Buffer>): string {
  const dir = mkdtempSync(path.join(tmpdir(), 'settings-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), content);
  }
  return dir;
}

function fromFile(content: string | Buffer, others: Record<string, string> = {}): Settings {
  return loadSettings({ confDirs: [directory({ 'hbase-site.xml': content, ...others })] });
}

function fromValues(overrides: Record<string, string>): Settings {
  return loadSettings({ confDirs: [], overrides });
}

function invalid(words: RegExp): Error {
  return expect.objectContaining({
    code: 'InvalidSettings',
    message: expect.stringMatching(words),
  });
}

describe('sources', () => {
  const withA = (value: string, extra?: string): string => site(property('a', value, extra));

  test('hbase-site wins over hdfs-site, and that over core-site, in any directory', () => {
    const first = directory({ 'hbase-site.xml': withA('hbase') });
    const second = directory({
      'core-site.xml': site(property('a', 'core'), property('b', 'core')),
      'hdfs-site.xml': site(property('a', 'hdfs'), property('b', 'hdfs')),
    });
    const settings = loadSettings({ confDirs: [first, second] });
    expect([settings.get('a'), settings.get('b')]).toEqual(['hbase', 'hdfs']);
  });

  test('HBASE_CONF_DIR wins over HADOOP_CONF_DIR, and given directories replace both', () => {
    vi.stubEnv('HADOOP_CONF_DIR', directory({ 'core-site.xml': withA('hadoop') }));
    vi.stubEnv('HBASE_CONF_DIR', directory({ 'core-site.xml': withA('hbase') }));
    expect(loadSettings().get('a')).toBe('hbase');
    expect(fromFile(site()).keys()).toEqual([]);
  });

  test('a final value yields to no later file, only to an override', () => {
    const confDirs = [
      directory({
        'core-site.xml': withA('first', '<final>true</final>'),
        'hbase-site.xml': withA('second'),
      }),
    ];
    expect(loadSettings({ confDirs }).get('a')).toBe('first');
    const overridden = loadSettings({ confDirs, overrides: { a: 'third' } });
    expect([overridden.get('a'), overridden.describe('a')]).toEqual(['third', 'a (-D)']);
  });

  test('an empty value keeps the earlier one, but an empty override unsets it', () => {
    const confDirs = [directory({ 'core-site.xml': withA('kept'), 'hbase-site.xml': withA('') })];
    expect(loadSettings({ confDirs }).get('a')).toBe('kept');
    expect(loadSettings({ confDirs, overrides: { a: '' } }).get('a')).toBeUndefined();
  });

  test('an old key sets its successor', () => {
    expect(fromFile(site(property('fs.default.name', 'x'))).get('fs.defaultFS')).toBe('x');
  });

  test("the user is the given one, else HADOOP_USER_NAME, else the system's", () => {
    const options = { confDirs: [], overrides: { a: 'b' } };
    vi.stubEnv('HADOOP_USER_NAME', 'bob');
    expect(loadSettings({ ...options, user: 'ann' }).user).toBe('ann');
    expect(loadSettings(options).user).toBe('bob');
    vi.stubEnv('HADOOP_USER_NAME', '');
    expect(loadSettings(options).user).toBe(userInfo().username);
  });

  test('no source, a missing directory and one without site files are each named', () => {
    vi.stubEnv('HADOOP_CONF_DIR', '');
    vi.stubEnv('HBASE_CONF_DIR', undefined);
    expect(hasSettings()).toBe(false);
    expect(() => loadSettings()).toThrow(invalid(/none were given.*HBASE_CONF_DIR/));
    const dir = directory({});
    expect(() => loadSettings({ confDirs: [`${dir}/x`] })).toThrow(invalid(/x: no such directory/));
    expect(() => loadSettings({ confDirs: [dir] })).toThrow(invalid(/with a site file in it/));
  });
});

describe('values', () => {
  test.each([
    ['leading zeros', property('a', '0022'), '0022'],
    ['white space', property('\n a ', '\n  x y\n'), 'x y'],
    ['references', property('a', '&lt;&amp;&#233;'), '<&é'],
    ['CDATA and comments', property('a', '<![CDATA[<x>]]><!-- no -->y'), '<x>y'],
    ['attributes', '<property name="a" value="x"/>', 'x'],
    ['a nested configuration', site(property('a', 'x')), 'x'],
    ['a property in a comment', `<!-- ${property('a', 'x')} -->`, undefined],
  ])('%s', (_, xml, expected) => {
    expect(fromFile(site(xml)).get('a')).toBe(expected);
  });

  test('a byte order mark, a style sheet and CRLF change nothing', () => {
    const head = '\ufeff<?xml version="1.0"?>\n<?xml-stylesheet href="configuration.xsl"?>\n';
    const settings = fromFile((head + site(property('a', 'x,\ny'))).replaceAll('\n', '\r\n'));
    expect(settings.getList('a')).toEqual(['x', 'y']);
    expect(settings.describe('a')).toMatch(/hbase-site\.xml:4\)$/);
  });

  test('numbers, booleans and lists', () => {
    const settings = fromValues({ n: ' 12 ', b: 'TRUE', l: 'x, y\nz,,' });
    expect([settings.getNumber('n', 1), settings.getNumber('unset', 1)]).toEqual([12, 1]);
    expect([settings.getBoolean('b', false), settings.getBoolean('unset', true)]).toEqual([
      true,
      true,
    ]);
    expect([settings.getList('l'), settings.getList('unset')]).toEqual([['x', 'y', 'z'], []]);
  });

  test('a value of the wrong type is named with its file and line', () => {
    const settings = fromFile(site('<!-- 😀😀😀😀 -->', property('a', '60s')));
    expect(() => settings.getNumber('a', 1)).toThrow(
      invalid(/site\.xml:3\): "60s" is not a whole number/),
    );
    expect(() => settings.getBoolean('a', true)).toThrow(invalid(/not true or false/));
  });

  test.each(['1.5', '60.000', '1e3'])('%s is not taken for a whole number', (text) => {
    expect(() => fromValues({ a: text }).getNumber('a', 1)).toThrow(
      invalid(/is not a whole number/),
    );
  });
});

describe('variables', () => {
  test.each([
    ['${b}/${b}', 'B/B'],
    ['${chain}', 'B!'],
    ['${key.${b}}', 'nested'],
    ['${dollars}', '$& $1'],
    ['${unknown}/${b}', '${unknown}/${b}'],
    ['${fs.default.name}/hbase', 'hdfs://nn/hbase'],
    ['${user.name}', userInfo().username],
    ['${env.SET}', 'set'],
    ['${env.UNSET}', '${env.UNSET}'],
    ['${env.SET:-x}', 'set'],
    ['${env.UNSET:-x}${env.UNSET-y}', 'xy'],
    ['[${env.EMPTY:-x}${env.EMPTY-y}]', '[x]'],
    ['${env.UNSET:-${b}}', 'B'],
  ])('%s gives %s', (a, expected) => {
    vi.stubEnv('SET', 'set').stubEnv('EMPTY', '').stubEnv('UNSET', undefined);
    const others = { b: 'B', chain: '${b}!', 'key.B': 'nested', dollars: '$& $1' };
    expect(fromValues({ a, ...others, 'fs.default.name': 'hdfs://nn' }).get('a')).toBe(expected);
  });

  test('a variable in a file sees an override', () => {
    const confDirs = [
      directory({ 'core-site.xml': site(property('a', '${b}'), property('b', '1')) }),
    ];
    expect(loadSettings({ confDirs, overrides: { b: '2' } }).get('a')).toBe('2');
  });

  test.each([{ a: '${a}' }, { a: '${a}${a}' }, { a: '${b}', b: 'x${a}' }])(
    'the cycle %j fails only when it is read',
    (values) => {
      const settings = fromValues({ ...values, c: 'fine' } as Record<string, string>);
      expect(settings.get('c')).toBe('fine');
      expect(() => settings.get('a')).toThrow(invalid(/^a \(-D\).*\$\{a\}.*cycle/));
    },
  );
});

describe('includes', () => {
  const include = (href: string, inner = ''): string =>
    `<xi:include href="${href}">${inner}</xi:include>`;

  test('are read in place, relative to the file that names them', () => {
    const settings = fromFile(site(property('a', '1'), include('sub/x.xml'), property('b', '3')), {
      'sub/x.xml': site(property('a', '2'), property('b', '2'), include('y.xml')),
      'sub/y.xml': property('c', '4'),
    });
    expect(['a', 'b', 'c'].map((key) => settings.get(key))).toEqual(['2', '3', '4']);
    expect(settings.describe('c')).toMatch(/sub\/y\.xml:1\)$/);
  });

  test('may be file URLs', () => {
    const dir = directory({ 'x.xml': site(property('a', 'x')) });
    expect(fromFile(site(include(`file://${dir}/x.xml`))).get('a')).toBe('x');
  });

  test('use a fallback only when the file is missing', () => {
    const xml = site(include('x.xml', `<xi:fallback>${property('a', 'spare')}</xi:fallback>`));
    expect(fromFile(xml).get('a')).toBe('spare');
    expect(fromFile(xml, { 'x.xml': site() }).get('a')).toBeUndefined();
  });

  test.each([
    ['gone.xml', /site\.xml:2: the included file .*gone\.xml does not exist/],
    ['loop.xml', /loop\.xml:2: .*hbase-site\.xml includes itself/],
    ['broken.xml', /broken\.xml:1: /],
    ['http://conf.invalid/x.xml', /is not a file/],
    ['.', /cannot be read/],
    ['', /has no href/],
  ])('%j is refused', (href, words) => {
    const others = { 'loop.xml': site(include('hbase-site.xml')), 'broken.xml': '<a>' };
    expect(() => fromFile(site(include(href)), others)).toThrow(invalid(words));
  });
});

describe('malformed files', () => {
  const accented = site(property('a', 'é'));

  test.each([
    ['empty', '', /site\.xml:1: Root element is missing/],
    ['cut short', site(property('a', 'b')).slice(0, -16), /site\.xml:2: Missing end tag/],
    ['mismatched tags', site('<property><name>a</value></property>'), /site\.xml:2: Missing end/],
    ['a bare ampersand', site(property('a', 'x&y')), /site\.xml:2: .*reference/],
    ['another top element', '<project/>', /<project>, not <configuration>/],
    ['Latin-1', Buffer.from(accented, 'latin1'), /site\.xml.*UTF-8/],
    ['UTF-16', Buffer.from(`\ufeff${accented}`, 'utf16le'), /site\.xml.*UTF-8/],
    [
      'an external entity',
      `<!DOCTYPE configuration [<!ENTITY x SYSTEM "x.xml">]>${site(property('a', '&x;'))}`,
      /site\.xml:2: .*&x;/,
    ],
  ])('%s', (_, content, words) => {
    expect(() => fromFile(content)).toThrow(invalid(words));
  });
});
