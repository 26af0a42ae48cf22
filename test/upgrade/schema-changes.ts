const WORDING = ['description', 'title'];

/**
 * How a JSON Schema breaks a program written against an earlier one. An input must accept what it
 * accepted. An output must keep its fields, their types and the values that it could hold.
 */
export function breakingChanges(earlier, today, role: 'input' | 'output', at = ''): string[] {
  if (!today) return [`${at} is gone`];
  const keywords = new Set([...Object.keys(earlier), ...Object.keys(today)]);
  return [...keywords].flatMap((keyword) => {
    const [was, is] = [earlier[keyword], today[keyword]];
    const within = (some = [], all = []) => some.every((value) => all.includes(value));
    if (keyword === 'items') return breakingChanges(was, is, role, `${at}[]`);
    if (keyword === 'properties') {
      return Object.keys(was ?? {}).flatMap((name) =>
        breakingChanges(was[name], is?.[name], role, `${at}.${name}`),
      );
    }
    const isInput = role === 'input';
    const holds =
      WORDING.includes(keyword) ||
      JSON.stringify(was) === JSON.stringify(is) ||
      (keyword === 'enum' && was && within(was, is ?? was)) ||
      (keyword === 'required' && (isInput ? within(is, was) : within(was, is))) ||
      (isInput && /^(min|exclusiveMin)/.test(keyword) && (is ?? -Infinity) <= was) ||
      (isInput && /^(max|exclusiveMax)/.test(keyword) && (is ?? Infinity) >= was);
    return holds ? [] : [`${at} ${keyword}: ${JSON.stringify(was)} became ${JSON.stringify(is)}`];
  });
}
