/** The engine compares a stretch much faster than a loop here would. */
const STRIDES = [65_536, 4096, 256, 16, 1];

/** One change from `before` to `after` that leaves their common ends alone. */
export function difference(before: string, after: string) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  const agree = (ours: number, theirs: number, length: number) =>
    start + end + length <= shorter && before.slice(ours, ours + length) === after.slice(theirs, theirs + length);
  for (const stride of STRIDES) while (agree(start, start, stride)) start += stride;
  for (const stride of STRIDES) {
    while (agree(before.length - end - stride, after.length - end - stride, stride)) end += stride;
  }
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}

export type Difference = ReturnType<typeof difference>;

export const applyDifference = (text: string, { from, to, insert }: Difference) =>
  text.slice(0, from) + insert + text.slice(to);
