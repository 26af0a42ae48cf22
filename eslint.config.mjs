import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Each folder of src/, and the folders it may import. Files directly in src/ are open to all. */
const LAYERS = {
  hfile: [],
  cells: ['hfile'],
  kerberos: [],
  settings: ['kerberos'],
  hdfs: ['settings', 'kerberos', 'hfile'],
  hbase: ['settings', 'kerberos'],
  journal: ['hdfs'],
  load: ['settings', 'hdfs', 'hbase', 'hfile', 'journal', 'workflows'],
  import: ['load', 'cells', 'settings', 'hdfs', 'hbase', 'hfile', 'journal', 'workflows'],
  workflows: [],
  activities: ['load', 'import', 'journal', 'workflows'],
  worker: ['activities', 'load', 'import', 'cells', 'settings', 'workflows'],
  client: ['load', 'import', 'settings', 'hdfs', 'workflows'],
  sandbox: [],
  cli: [
    'client',
    'worker',
    'workflows',
    'sandbox',
    'load',
    'settings',
    'hdfs',
    'hbase',
    'hfile',
    'cells',
  ],
};
const WITHOUT_TEMPORAL = [
  'hfile',
  'kerberos',
  'settings',
  'hdfs',
  'hbase',
  'journal',
  'load',
  'cells',
  'import',
  'sandbox',
];

function forbiddenImports(layer) {
  const others = Object.keys(LAYERS).filter((l) => l !== layer && !LAYERS[layer].includes(l));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${others.join('|')})(/|$)`,
      message: `See LAYERS in eslint.config.mjs for what ${layer}/ may import.`,
      allowTypeImports: layer === 'journal',
    },
  ];
  const forbid = (regex, message) => patterns.push({ regex, message });
  if (WITHOUT_TEMPORAL.includes(layer)) forbid('^@temporalio/', 'Libraries know no Temporal.');
  if (layer === 'client') forbid('^@temporalio/worker', 'The client loads no worker code.');
  if (layer === 'hfile') forbid('^node:(fs|http)', 'hfile/ knows no file system.');
  if (layer === 'workflows') forbid('^node:', 'Workflows run in a sandbox without Node.');
  if (layer !== 'hdfs') forbid('^webhdfs$', 'Only hdfs/ knows this package.');
  return patterns;
}

export default tseslint.config(
  { ignores: ['dist/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['test/**/*.ts', 'bench/**/*.ts', 'docs/**/*.ts', '*.mts'],
    extends: [tseslint.configs.recommended],
  },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  Object.keys(LAYERS).map((layer) => ({
    files: [`src/${layer}/**/*.ts`],
    rules: {
      '@typescript-eslint/no-restricted-imports': ['error', { patterns: forbiddenImports(layer) }],
    },
  })),
);
