// What a seed decides.
import { createHash } from 'node:crypto';

/** Gives a whole number below `limit`. */
export type Dice = (limit: number) => number;

/** The same names give the same numbers. */
export function diceOf(...names: (string | number)[]): Dice {
  let draws = 0;
  return (limit) =>
    createHash('sha256')
      .update([...names, draws++].join('/'))
      .digest()
      .readUInt32BE() % limit;
}

export function pick<Item>(below: Dice, items: readonly Item[]): Item {
  return items[below(items.length)]!;
}

/** Each round has every kind once, in an order of its own. A kind meets the commands in turn. */
export function planOf<Kind, Command>(
  { seed, kinds, commands }: { seed: number; kinds: Kind[]; commands: Command[] },
  number: number,
): { kind: Kind; command: Command } {
  const round = Math.floor((number - 1) / kinds.length);
  const [below, deck] = [diceOf(seed, 'round', round), [...kinds.keys()]];
  const order = kinds.map(() => deck.splice(below(deck.length), 1)[0]!);
  const index = order[(number - 1) % kinds.length]!;
  return { kind: kinds[index]!, command: commands[(index + round) % commands.length]! };
}
