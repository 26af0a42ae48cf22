import { describe, expect, test } from 'vitest';
import { planCells } from '../../../lib/mapping/cell-plan';
import { parseCellRules } from '../../../lib/mapping/cell-rules';
import { partitionOf } from '../../../lib/mapping/partition';
import { toByteString } from '../../../lib/values/byte-string';
import { TYPES } from '../../../lib/values/types';
import { array, decimal, fieldsOf, map, mapFile, mapRows, struct } from './harness';

const { string, int, bigint, timestamp } = TYPES;
const only = (...cells: string[]) => ({ cells, bad: [] });
const JSONL = '/in/events.jsonl';

describe('from bytes to cells', () => {
  test("Hive's text has \\x01 between fields, and \\N makes no cell", async () => {
    const options = { format: 'hive', fields: 'k,a,b', row: 'k', family: 'd', ignore: ['k'] };
    expect(await mapFile('k1\x01\\N\x01c\n', options, '/in/000000_0')).toEqual(only('k1 d:b=c'));
  });

  test('a key is joined from padded fields, which are cells too', async () => {
    const row = "concat_ws(':', group, country, lpad(shirt, 2, '0'))";
    expect(
      await mapFile('group,country,shirt\nA,Peru,7\n', { header: true, row, family: 'd' }),
    ).toEqual(only('A:Peru:07 d:country=Peru', 'A:Peru:07 d:group=A', 'A:Peru:07 d:shirt=7'));
  });

  test('numbers are stored as bytes', async () => {
    const cell = ['d:int=int_bytes($2)', 'd:long=long_bytes($3)'];
    expect(await mapFile('k,-17678,5\n', { row: '$1', cell })).toEqual(
      only('k d:int=\\xFF\\xFF\\xBA\\xF2', `k d:long=${'\\x00'.repeat(7)}\\x05`),
    );
  });

  test('a key may hold any bytes', async () => {
    expect(await mapFile('FFFE0A0B,x\n', { row: 'unhex($1)', cell: ['d:v=$2'] })).toEqual(
      only('\\xFF\\xFE\\x0A\\x0B d:v=x'),
    );
  });

  test('shuffled lines become the sorted columns of one row', async () => {
    const hits = Array.from({ length: 3000 }, (_, i) => (i * 1777) % 3000);
    const text = hits.map((n) => `s,q${n},${n}\n`).join('');
    const options = { fields: 'site,query,hits', row: 'site', cell: ['d:{query}=hits'] };
    const sorted = hits.map(String).sort();
    expect(await mapFile(text, options)).toEqual(only(...sorted.map((n) => `s d:q${n}=${n}`)));
  });

  test('separators may have several bytes', async () => {
    const options = { separator: '...', recordSeparator: '###', row: '$1', cell: ['d:n=$2'] };
    expect(await mapFile('a...1###b...2###', options, '/in/x')).toEqual(only('a d:n=1', 'b d:n=2'));
  });

  test('a quote after a backslash is part of the value only with --escape', async () => {
    const text = '0,plain\n1,"say \\"hi\\""\n';
    const options = { row: '$1', cell: ['d:v=$2'] };
    expect(await mapFile(text, { ...options, escape: '\\' })).toEqual(
      only('0 d:v=plain', '1 d:v=say "hi"'),
    );
    expect(await mapFile(text, options)).toEqual({
      cells: ['0 d:v=plain'],
      bad: [expect.stringContaining('field 2 goes on after its closing quote')],
    });
  });

  test('bytes that are not UTF-8 pass through', async () => {
    const text = Buffer.from('\xff\xa0\t\xe9\x80\n', 'latin1');
    const options = { row: "concat($1, '|')", cell: ['d:{$2}=trim($1)'] };
    expect(await mapFile(text, options, '/in/x')).toEqual(
      only('\\xFF\\xA0| d:\\xE9\\x80=\\xFF\\xA0'),
    );
  });
});

describe('fields', () => {
  test('are found by name in any case, by position and in backquotes', async () => {
    const cell = ['d:a=ID', 'd:b=$2', 'd:c=`unit.price (€)`', 'd:d=`a``b`', 'd:e=größe'];
    const text = 'id,name,unit.price (€),a`b,größe\n1,n,2.5,t,g\n';
    expect(await mapFile(text, { header: true, row: 'id', cell })).toEqual(
      only('1 d:a=1', '1 d:b=n', '1 d:c=2.5', '1 d:d=t', '1 d:e=g'),
    );
  });

  test('are reached inside structs and maps, and NULL on the way is NULL', async () => {
    const types = {
      k: int,
      user: struct({ home: struct({ city: string }), tags: map(string, int) }),
    };
    const rows = [
      [1, { home: { city: 'Oslo' }, tags: { a: 7 } }],
      [2, { home: null, tags: { b: 8 } }],
      [3, null],
    ];
    const cell = ['d:city=user.home.CITY', 'd:a=user.tags.a'];
    expect(await mapRows(types, rows, { row: 'k', cell })).toEqual(
      only('1 d:a=7', '1 d:city=Oslo'),
    );
  });

  test('of JSON Lines keep every digit, and are NULL where a record lacks them', async () => {
    const text = [
      '{"id":9007199254740993,"p":1.50,"u":{"name":"\\u00e9"},"l":[1, 2]}',
      '{"id":2,"u":{"Name":"x"},"p":null}',
      '{"id":3,"u":7}',
    ].join('\n');
    const cell = ['d:p=p', 'd:name=u.name', 'd:l=l', 'd:next=id + 1'];
    expect(await mapFile(text, { row: 'id', cell }, JSONL)).toEqual({
      cells: [
        '2 d:name=x',
        '2 d:next=3',
        '9007199254740993 d:l=[1, 2]',
        '9007199254740993 d:name=\\xC3\\xA9',
        '9007199254740993 d:next=9007199254740994',
        '9007199254740993 d:p=1.50',
      ],
      bad: ['u is "7", which is not an object'],
    });
  });

  test('that first appear late in JSON Lines still join --family', async () => {
    const text = `${'{"id":1,"a":"x"}\n'.repeat(20_000)}{"id":2,"late":true,"own":1}\n`;
    const options = { row: 'id', family: 'd', ignore: ['id'], cell: ["d:own='mine'"] };
    expect(await mapFile(text, options, JSONL)).toEqual(
      only('1 d:a=x', '1 d:own=mine', '2 d:late=true', '2 d:own=mine'),
    );
  });

  test('that the header leaves without a name must be empty', async () => {
    const options = { header: true, row: 'k', family: 'd' };
    expect(await mapFile('k,v,\n1,a,\n2,b,x\n', options)).toEqual({
      cells: ['1 d:k=1', '1 d:v=a'],
      bad: ['field 3 has a value, but the header gives it no name; use --fields'],
    });
  });

  test('are read only if the mapping names them', () => {
    const options = { row: 'e', cell: ['d:{a}=c'], deleteWhen: 'f is null' };
    const fields = [...'abcdefg'].map((name) => ({ name, type: string }));
    const plan = planCells(options, parseCellRules(options), { fields, partition: new Map() });
    expect(plan.used).toEqual([0, 2, 4, 5]);
  });
});

describe('partition directories', () => {
  test.each([
    ['/t/dt=2030-01-31/h=07/f', { dt: '2030-01-31', h: '07' }],
    ['/t/at=2030-01-31 10%3A00%3A00/f', { at: '2030-01-31 10:00:00' }],
    ['/t/a%3Db=x%2Fy%3D%2541+z/f', { 'a=b': 'x/y=%41+z' }],
    ['/t/city=Tromsø/land=%C3%85land/old=%E9/f', { city: 'Tromsø', land: 'Åland', old: 'é' }],
    ['/t/p=100%/q=%zz/r=a=b/f', { p: '100%', q: '%zz', r: 'a=b' }],
    ['/t/p=__HIVE_DEFAULT_PARTITION__/q=/f', { p: null, q: '' }],
    ['hdfs://nn:8020/p=1/=2/p=3/name=of-a-file', { p: '3' }],
  ])('%s', (file, values) => {
    const expected = Object.entries(values).map(([name, v]) => [name, v && toByteString(v)]);
    expect([...partitionOf(file)]).toEqual(expected);
  });

  test("make a cell only when named, and give way to the file's own field", async () => {
    const options = { header: true, row: "concat(DT, '|', k)", family: 'd', cell: ['d:n=n + 1'] };
    expect(await mapFile('k\na\n', options, '/t/dt=2030-01-31/n=41/k=z/f.csv')).toEqual(
      only('2030-01-31|a d:k=a', '2030-01-31|a d:n=42'),
    );
  });
});

describe('NULL', () => {
  const options = { fields: 'k,a,b', null: 'NA', row: 'k', cell: ['d:a=a', 'd:b=b', 'e:{k}=a'] };

  test.each([
    [undefined, ['k d:b=']],
    ['skip', ['k d:b=']],
    ['empty', ['k d:a=', 'k d:b=', 'k e:k=']],
    ['delete', ['k d:a DeleteColumn', 'k d:b=', 'k e:k DeleteColumn']],
  ])('with --on-null %s', async (onNull, cells) => {
    expect(await mapFile('k,NA,\n', { ...options, onNull })).toEqual(only(...cells));
  });

  test('is not an empty value, which --skip-empty leaves out', async () => {
    expect(await mapFile('k,NA,\nl,,\n', { ...options, onNull: 'empty', skipEmpty: true })).toEqual(
      only('k d:a=', 'k e:k='),
    );
  });

  test('may be the empty field, but not one in quotes', async () => {
    expect(await mapFile('k,,""\n', { ...options, null: '' })).toEqual(only('k d:b='));
  });

  test('or nothing as a key is a bad row', async () => {
    expect(await mapFile(`NA,1,2\n,1,2\n${'k'.repeat(32_768)},1,2\n`, options)).toEqual({
      cells: [],
      bad: [
        'its row key is NULL',
        'its row key is empty',
        'its row key has 32768 bytes, and HBase allows 32767',
      ],
    });
  });
});

describe('values', () => {
  const types = {
    k: int,
    a: TYPES.boolean,
    b: TYPES.tinyint,
    c: TYPES.smallint,
    d: bigint,
    e: TYPES.float,
    f: TYPES.double,
    g: decimal(5, 2),
    h: TYPES.date,
    i: timestamp,
    j: TYPES.binary,
    l: struct({ x: array(int), y: map(int, string) }),
  };
  const row = [7, true, -1, -2, 3, 0.1, 1e7, '-1.5', '2030-01-31', '2030-01-31 01:02:03.40'];
  const rows = [[...row, Buffer.of(0xff), { x: [1, null], y: { 2: '"' } }]];
  const alike = ['h=2030-01-31', 'i=2030-01-31 01:02:03.4', 'j=\\xFF'];
  const json = 'l={"x":[1,null],"y":{"2":"\\x5C""}}';
  const cells = (...own: string[]) => only(...[...own, ...alike, json].map((c) => `7 d:${c}`));
  const options = { row: 'k', family: 'd', ignore: ['k'] };

  test('are text by default', async () => {
    expect(await mapRows(types, rows, options)).toEqual(
      cells('a=true', 'b=-1', 'c=-2', 'd=3', 'e=0.1', 'f=1.0E7', 'g=-1.50'),
    );
  });

  test('are the bytes of their types with --values binary', async () => {
    expect(await mapRows(types, rows, { ...options, values: 'binary' })).toEqual(
      cells(
        'a=\\xFF',
        'b=\\xFF',
        'c=\\xFF\\xFE',
        `d=${'\\x00'.repeat(7)}\\x03`,
        'e==\\xCC\\xCC\\xCD',
        'f=Ac\\x12\\xD0\\x00\\x00\\x00\\x00',
        'g=\\x00\\x00\\x00\\x02\\xFFj',
      ),
    );
  });

  test('but keys and qualifiers stay text', async () => {
    const binary = { row: 'k', cell: ['d:{k}=k'], values: 'binary' };
    expect(await mapRows({ k: int }, [[7]], binary)).toEqual(only('7 d:7=\\x00\\x00\\x00\\x07'));
  });

  test('of JSON are longs, doubles or booleans by how they are written', async () => {
    const text = '{"k":1,"a":-1,"b":2.0,"c":false,"d":"5"}\n{"k":2,"a":9223372036854775808}\n';
    expect(await mapFile(text, { ...options, values: 'binary' }, JSONL)).toEqual({
      cells: [
        `1 d:a=${'\\xFF'.repeat(8)}`,
        `1 d:b=@${'\\x00'.repeat(7)}`,
        '1 d:c=\\x00',
        '1 d:d=5',
      ],
      bad: ['a is "9223372036854775808", which does not fit in 64 bits'],
    });
  });

  test('of a --cell replace those of the field of that name, in its family only', async () => {
    const cell = ['d:a=upper(a)', 'e:b=upper(b)'];
    expect(await mapFile('k,a,b\n1,x,y\n', { ...options, header: true, cell })).toEqual(
      only('1 d:a=X', '1 d:b=y', '1 e:b=Y'),
    );
  });
});

describe('qualifiers', () => {
  test('join text and expressions, and may hold colons and equals signs', async () => {
    const cell = ["d:a:{if(v = '}', 'x', v)}-{int_bytes(k)}=v = '}'", 'd:=v', "d:{'*'}=k"];
    expect(await mapFile('1,}\n', { fields: 'k,v', row: 'k', cell })).toEqual(
      only('1 d:=}', '1 d:*=1', '1 d:a:x-\\x00\\x00\\x00\\x01=true'),
    );
  });

  test('cannot be NULL', async () => {
    const options = { fields: 'k,q', null: '', row: 'k', cell: ['d:a=k', 'd:x{q}=k'] };
    expect(await mapFile('1,\n2,y\n', options)).toEqual({
      cells: ['2 d:a=2', '2 d:xy=2'],
      bad: ['q, in a qualifier, is NULL'],
    });
  });

  test('come from the entries of a map or the fields of a struct', async () => {
    const types = { k: string, m: map(int, TYPES.smallint), s: struct({ x: string, y: string }) };
    const rows = [
      ['a', { 2: 1, 10: null }, { x: 'X', y: null }],
      ['b', null, null],
    ];
    const options = { row: 'k', cell: ['d:*=m', 'e:*=s'], values: 'binary', onNull: 'delete' };
    expect(await mapRows(types, rows, options)).toEqual(
      only(
        'a d:10 DeleteColumn',
        'a d:2=\\x00\\x01',
        'a e:x=X',
        'a e:y DeleteColumn',
        'b e:x DeleteColumn',
        'b e:y DeleteColumn',
      ),
    );
  });

  test('come from an object in JSON', async () => {
    const text = '{"k":1,"m":{"b":"x","a":{"c":1},"n":null}}\n{"k":2,"m":[1]}\n';
    expect(await mapFile(text, { row: 'k', cell: ['d:*=m'] }, JSONL)).toEqual({
      cells: ['1 d:a={"c":1}', '1 d:b=x'],
      bad: ['m is "[1]", which is not an object'],
    });
  });
});

describe('timestamps and deletes', () => {
  test('--cell-time takes milliseconds that HBase can store', async () => {
    const text = 'a,5\nb,\nc,-1\nd,9223372036854775807\ne,1.5\n';
    const options = {
      fields: 'k,t',
      null: '',
      row: 'k',
      cell: ['d:v=k', 'd:{k}=k'],
      cellTime: 't',
    };
    expect(await mapFile(text, options)).toEqual({
      cells: ['a d:a@5=a', 'a d:v@5=a'],
      bad: [
        'its timestamp is NULL',
        't is "-1", which is not a timestamp that HBase can store',
        't is "9223372036854775807", which is not a timestamp that HBase can store',
        't is "1.5", which is not a whole number',
      ],
    });
  });

  test('--cell-time takes a timestamp, and a date in the named zone', async () => {
    const options = { row: "'k'", cell: ['d:v=1'], cellTime: 't', timeZone: '-01:00' };
    expect(await mapRows({ t: timestamp }, [['1970-01-01 00:00:01.0029']], options)).toEqual(
      only('k d:v@1002=1'),
    );
    expect(await mapRows({ t: TYPES.date }, [['1970-01-01']], options)).toEqual(
      only('k d:v@3600000=1'),
    );
  });

  test('--delete-when deletes every mapped family, and computes no value', async () => {
    const cell = ['d:n=n + 1', 'e:{op}=n'];
    const options = { fields: 'k,op,n', null: '', row: 'k', cell, deleteWhen: "op = 'D'" };
    expect(await mapFile('a,D,none\nb,U,1\n', options)).toEqual(
      only('a d: DeleteFamily', 'a e: DeleteFamily', 'b d:n=2', 'b e:U=1'),
    );
  });

  test('a condition that is NULL deletes nothing', async () => {
    const options = { row: 'k', cell: ['d:v=k'], deleteWhen: 'gone' };
    expect(await mapRows({ k: int, gone: TYPES.boolean }, [[1, null]], options)).toEqual(
      only('1 d:v=1'),
    );
  });

  test('a list of keys alone deletes its rows', async () => {
    const options = { fields: 'k', row: 'k', family: 'd', ignore: ['k'], deleteWhen: 'true' };
    expect(await mapFile('a\nb\n', options)).toEqual(
      only('a d: DeleteFamily', 'b d: DeleteFamily'),
    );
  });
});

describe('--columns and --row-key', () => {
  test('map typed records by position', async () => {
    const types = { v: TYPES.double, k: int, x: int, t: bigint, ttl: int };
    const columns = 'd:v,HBASE_ROW_KEY,-,HBASE_TS_KEY,HBASE_CELL_TTL';
    const rows = [
      [1, 1, 0, 5, 60],
      [2, 2, 0, 6, 0],
      [null, 3, 0, 7, null],
    ];
    expect(await mapRows(types, rows, { columns })).toEqual(only('1 d:v@5+60=1.0', '2 d:v@6=2.0'));
  });

  test('map them by name, and make no cell of the key', async () => {
    const options = { rowKey: 'K', family: 'd', ignore: ['x'] };
    expect(await mapRows({ v: int, k: int, x: int }, [[1, 2, 3]], options)).toEqual(
      only('2 d:v=1'),
    );
  });
});

describe('a bad row', () => {
  test('names the field, and leaves no cell behind', async () => {
    const options = { fields: 'k,n', row: 'k', cell: ['d:a=k', 'd:{k}=int_bytes(n)'] };
    expect(await mapFile('a,1\nb,12x\nc,2147483648\nd,\ne\nf,2\n', options)).toEqual({
      cells: ['a d:a=\\x00\\x00\\x00\\x01', 'f d:a=f', 'f d:f=\\x00\\x00\\x00\\x02'],
      bad: [
        'n is "12x", which is not a number',
        'n is "2147483648", which does not fit in 32 bits',
        `n is "", which is not a number; --null '' reads empty fields as NULL`,
        'it has 1 field where 2 are expected',
      ],
    });
  });

  test('is one whose cells would not fit in the room for a record', async () => {
    const cell = Array.from({ length: 40 }, (_, i) => `d:${i}=v`);
    const rows = [[Buffer.alloc(1 << 20)]];
    const { cells, bad } = await mapRows({ v: string }, rows, { row: "'k'", cell });
    expect(cells).toEqual([]);
    expect(bad).toEqual([expect.stringMatching(/^it makes more than \d+ cells or 35.7 MB$/)]);
  });
});

test.each([
  [{ row: 'id' }, '--row id: there is no field "id", only "k", "n", "s"'],
  [{ row: '$4' }, '--row $4: there is no field $4, as they are $1 to $3'],
  [{ row: 's.y' }, 's has no field "y", only "x"'],
  [{ row: 'n.y' }, 'n has the type int, and so no field "y"'],
  [{ cell: ['d:q=long_bytes(s)'] }, 's has the type struct<x:int>, where bigint is needed'],
  [{ cell: ['d:{nope}=k'] }, '--cell d:{nope}=k: there is no field "nope"'],
  [{ cell: ['d:*=k'] }, 'k has the type string, where * needs a map'],
  [{ cell: ['d:q=k', 'd:q=n'] }, 'column d:q: two fields or options give it a value'],
  [{ cell: ['q=k'] }, '--cell q=k: it is not like FAMILY:QUALIFIER=EXPRESSION'],
  [{ cell: ['d:{k=k'] }, 'it is not like FAMILY:QUALIFIER=EXPRESSION'],
  [{ cell: ['.d:q=k'] }, '".d" is not a legal family name'],
  [{ cell: ['d:q=k + 1'], values: 'binary' }, 'k + 1 is a number whose type is not known'],
  [{ ignore: ['z'] }, '--family d: there is no field "z"'],
  [{ ignore: ['k', 'n', 's'] }, 'no field is left to make a cell'],
  [{ deleteWhen: 's' }, '--delete-when s: s has the type struct<x:int>, where boolean is needed'],
  [{ cellTime: "'soon'" }, `--cell-time 'soon': "soon" is not a number`],
  [{ timeZone: 'Mars/Olympus' }, '--time-zone Mars/Olympus: no such zone is known'],
])('%j is refused before any record is read', (own, message) => {
  const options = { row: 'k', family: 'd', ...own };
  const fields = fieldsOf({ k: string, n: int, s: struct({ x: int }) });
  expect(() =>
    planCells(options, parseCellRules(options), { fields, partition: new Map() }),
  ).toThrow(
    expect.objectContaining({ code: 'InvalidInput', message: expect.stringContaining(message) }),
  );
});
