import path from 'node:path';
import { fileURLToPath } from 'node:url';
import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const ROOT = fileURLToPath(new URL('.', import.meta.url));

/** Imports run down these floors, never up and never across. */
const FLOORS = [
  ['cli'],
  ['client', 'worker'],
  ['workflows', 'activities', 'sandbox'],
  ['contract'],
  ['lib'],
];
const FOLDERS = FLOORS.flat();

/** Each folder of lib/, and those that it may import. The rest of lib/ is open to all. */
const LIBRARIES = {
  kerberos: [],
  hfile: [],
  settings: ['kerberos'],
  hbase: ['settings', 'kerberos'],
  fs: ['settings', 'kerberos', 'hfile'],
  cells: ['hfile'],
  values: [],
  records: ['values', 'hfile'],
  mapping: ['records', 'values', 'cells', 'hfile', 'settings'],
};

/** Packages, and the only folders that may import them. */
const PACKAGES = {
  '@temporalio/workflow': ['workflows'],
  '@temporalio/activity': ['activities'],
  '@temporalio/worker': ['worker', 'cli/embedded'],
  '@temporalio/client': ['client'],
  '@temporalio/': ['workflows', 'activities', 'worker', 'client', 'cli', 'contract'],
  webhdfs: ['lib/fs/hdfs'],
};

/** What is wrong with an import of `target` in `file`, if anything. Both are relative to the root. */
function problemInImport(file, target) {
  const [[from, ownLibrary], [to, library]] = [file.split('/'), target.split('/')];
  const floorOf = (folder) => FLOORS.findIndex((floor) => floor.includes(folder));
  if (from !== to && floorOf(to) <= floorOf(from)) return `${from}/ may not import ${to}/`;
  if (to === 'sandbox' && !['sandbox', 'cli'].includes(from)) return 'only cli/ uses sandbox/';
  if (from !== 'lib' || library === ownLibrary || !(library in LIBRARIES)) return undefined;
  if (LIBRARIES[ownLibrary]?.includes(library)) return undefined;
  return `lib/${ownLibrary} may not import lib/${library}`;
}

function problemInPackage(file, name) {
  if (file.startsWith('workflows/') && name.startsWith('node:')) return 'workflows have no Node';
  const owners = Object.entries(PACKAGES).find(([prefix]) => name.startsWith(prefix))?.[1];
  if (!owners || owners.some((folder) => file.startsWith(`${folder}/`))) return undefined;
  return `only ${owners.join(', ')} may import ${name}`;
}

/** Unlike no-restricted-imports, it resolves paths, and also sees `import()`. */
const floors = {
  create(context) {
    const file = path.relative(ROOT, context.filename);
    function check(node) {
      const name = node.source?.value;
      if (typeof name !== 'string') return;
      const problem = name.startsWith('.')
        ? problemInImport(file, path.join(file, '..', name))
        : problemInPackage(file, name);
      if (problem) context.report({ node, message: `${problem}; see eslint.config.mjs.` });
    }
    return {
      'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration, TSImportType':
        check,
    };
  },
};

export default tseslint.config(
  { ignores: ['dist/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['test/**/*.ts', 'bench/**/*.ts', 'docs/**/*.ts', '*.mts'],
    extends: [tseslint.configs.recommended],
  },
  {
    files: FOLDERS.map((folder) => `${folder}/**/*.ts`),
    plugins: { layout: { rules: { floors } } },
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'layout/floors': 'error',
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
);
