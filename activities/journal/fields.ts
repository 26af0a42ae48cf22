// The values that stored records are made of. A check that refused what a release has written would
// strand its load, so numbers have no bounds: some sizes are estimates, with fractions.
import { z } from 'zod';
import type { ErrorCode } from '../../lib/errors';

export const text = z.string();
export const texts = z.array(text);
export const amount = z.number();
export const index = z.int().min(0);
export const flag = z.boolean();
/** Row keys and qualifiers. An empty key is an open end. */
export const hex = text.regex(/^[\da-f]*$/);
export const decimal = text.regex(/^-?\d+$/);
/** Any string passes, since a later release may store codes that this one does not know. */
export const errorCode = text as z.ZodType<ErrorCode>;
/** A file system may give none. JSON then drops the field, or has null in a list. */
export const fileId = text.nullish();
/** An import's HFile has its fileId as its identity, and so may lack one. It is never compared. */
export const identity = fileId as z.ZodType as z.ZodString;
