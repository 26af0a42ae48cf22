// Parquet stores only the leaves of nested values. Each stored entry has a definition level, which
// says how many of the optional levels above it are present, and a repetition level, which says
// in which list it goes on. This turns the schema into types, and the entries back into values.
import { TYPES, type DataType, type Field, type Value } from '../../values/types';
import type { Meaning } from './leaf-types';
import type { SchemaElement, SchemaTree } from './library';

export interface Leaf {
  /** Its place among a row group's columns. */
  index: number;
  element: SchemaElement;
  convert: Meaning[1];
  maxDefinition: number;
  maxRepetition: number;
  /** How many groups are around it. */
  depth: number;
}

/** Some rows of a leaf. An entry that is not fully defined has the value NULL. */
export interface Entries {
  values: Value[];
  definitions: number[];
  repetitions: number[];
  at: number;
}

export interface Shape {
  type: DataType;
  leaves: Leaf[];
  /** Gives a function that takes the next value from the entries, which are by the leaves' indexes. */
  assembler(entries: Entries[]): () => Value;
}

interface Levels {
  definition: number;
  repetition: number;
}

export function shapesOf(
  root: SchemaTree,
  meaningOf: (element: SchemaElement) => Meaning,
): (Field & Shape)[] {
  let leafCount = 0;

  function field(node: SchemaTree, above: Levels): Shape {
    const { repetition_type: repetition } = node.element;
    if (repetition === 'REPEATED') return list(above, (inner) => present(node, inner));
    return present(node, {
      ...above,
      definition: above.definition + Number(repetition === 'OPTIONAL'),
    });
  }

  /** @param levels those at which the node is there */
  function present(node: SchemaTree, levels: Levels): Shape {
    const { element, children } = node;
    if (children.length === 0) return leaf(node, levels);
    const annotation = element.logical_type?.type ?? element.converted_type;
    const [only] = children as [SchemaTree];
    const isWrapper = children.length === 1 && only.element.repetition_type === 'REPEATED';
    if (isWrapper && annotation === 'LIST') {
      return list(levels, (inner) =>
        isElement(only, element) ? present(only, inner) : field(only.children[0]!, inner),
      );
    }
    if (isWrapper && annotation?.startsWith('MAP') && only.children.length === 1) {
      return list(levels, (inner) => field(only.children[0]!, inner));
    }
    if (isWrapper && annotation?.startsWith('MAP') && only.children.length === 2) {
      return asMap(list(levels, (inner) => struct(only, inner)));
    }
    return struct(node, levels);
  }

  function leaf({ element, path }: SchemaTree, levels: Levels): Shape {
    const [index, [type, convert]] = [leafCount++, meaningOf(element)];
    const { definition: maxDefinition, repetition: maxRepetition } = levels;
    return {
      type,
      leaves: [{ index, element, convert, maxDefinition, maxRepetition, depth: path.length - 1 }],
      assembler(entries) {
        const own = entries[index]!;
        return () => own.values[own.at++] ?? null;
      },
    };
  }

  function struct({ children }: SchemaTree, levels: Levels): Shape {
    const shapes = children.map((child) => field(child, levels));
    const leaves = shapes.flatMap((shape) => shape.leaves);
    const fields = shapes.map(({ type }, i) => ({ name: children[i]!.element.name, type }));
    return {
      type: { kind: 'struct', fields },
      leaves,
      assembler(entries) {
        const { first, skip } = cursorsOf(leaves, entries);
        const parts = shapes.map((shape) => shape.assembler(entries));
        return () =>
          first.definitions[first.at]! < levels.definition
            ? skip(null)
            : parts.map((next) => next());
      },
    };
  }

  return root.children.map((child) => ({
    name: child.element.name,
    ...field(child, { definition: 0, repetition: 0 }),
  }));
}

function list(levels: Levels, elementAt: (inner: Levels) => Shape): Shape {
  const inner = { definition: levels.definition + 1, repetition: levels.repetition + 1 };
  const element = elementAt(inner);
  return {
    type: { kind: 'array', element: element.type },
    leaves: element.leaves,
    assembler(entries) {
      const { first, skip } = cursorsOf(element.leaves, entries);
      const next = element.assembler(entries);
      return () => {
        const definition = first.definitions[first.at]!;
        if (definition < inner.definition) return skip(definition < levels.definition ? null : []);
        const values = [next()];
        while (first.repetitions[first.at] === inner.repetition) values.push(next());
        return values;
      };
    },
  };
}

/** A map is held like a list of pairs. */
function asMap(pairs: Shape): Shape {
  const { element } = pairs.type as { element: { fields: Field[] } };
  const [key = TYPES.void, value = TYPES.void] = element.fields.map(({ type }) => type);
  return { ...pairs, type: { kind: 'map', key, value } };
}

/** Old writers have no wrapper between a list's repeated field and its element. */
function isElement({ element: { name }, children }: SchemaTree, list: SchemaElement): boolean {
  const isLegacyName = name === 'array' || name === `${list.name}_tuple`;
  return (
    children.length !== 1 || isLegacyName || children[0]!.element.repetition_type === 'REPEATED'
  );
}

/** A NULL or an empty list takes one entry in each leaf below it. */
function cursorsOf(
  leaves: Leaf[],
  entries: Entries[],
): { first: Entries; skip: (value: Value) => Value } {
  const all = leaves.map(({ index }) => entries[index]!);
  function skip(value: Value): Value {
    for (const own of all) own.at++;
    return value;
  }
  return { first: all[0]!, skip };
}
