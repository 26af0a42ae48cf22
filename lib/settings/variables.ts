import { homedir, tmpdir, userInfo } from 'node:os';
import { invalidSettings } from '../errors';

/** Matches only the innermost of nested variables, which Hadoop also expands first. */
const VARIABLE = /\$\{([^${} ]+)\}/;
const FROM_ENVIRONMENT = /^env\.(.+?)(?:(:?-)(.*))?$/;
/** Hadoop's own limit. A cycle never gets below it. */
const MAX_SUBSTITUTIONS = 20;

/** The JVM's system properties that site files commonly use. */
const SYSTEM_PROPERTIES = new Map<string, () => string | undefined>([
  ['user.name', systemUser],
  ['user.home', homedir],
  ['user.dir', () => process.cwd()],
  ['java.io.tmpdir', tmpdir],
]);

/** Follows Hadoop's Configuration, in which an unknown variable ends the expansion. */
export function expandVariables(
  text: string,
  subject: string,
  rawValueOf: (key: string) => string | undefined,
): string {
  const used = new Set<string>();
  for (let count = 0; count <= MAX_SUBSTITUTIONS; count++) {
    const [variable, name] = VARIABLE.exec(text) ?? [];
    if (variable === undefined || name === undefined) return text;
    const value = fromEnvironment(name) ?? rawValueOf(name) ?? SYSTEM_PROPERTIES.get(name)?.();
    if (value === undefined) return text;
    used.add(variable);
    text = text.replace(variable, () => value);
  }
  throw invalidSettings(
    subject,
    `its variables ${[...used].join(', ')} form a cycle or need over ${MAX_SUBSTITUTIONS} substitutions`,
    'Give one of them a plain value.',
  );
}

function fromEnvironment(name: string): string | undefined {
  const [, variable, operator, fallback] = FROM_ENVIRONMENT.exec(name) ?? [];
  if (variable === undefined) return undefined;
  const value = process.env[variable];
  return value === undefined || (value === '' && operator === ':-') ? fallback : value;
}

/** The account that this process runs as. A container's user ID may have no name. */
export function systemUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
