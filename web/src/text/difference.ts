/** One change from `before` to `after` that leaves their common ends alone. */
export function difference(before: string, after: string) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  const STRIDE = 4096;
  const agree = (ours: number, theirs: number) =>
    before.slice(ours, ours + STRIDE) === after.slice(theirs, theirs + STRIDE);
  while (start + STRIDE <= shorter && agree(start, start)) start += STRIDE;
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end + STRIDE <= shorter && agree(before.length - end - STRIDE, after.length - end - STRIDE))
    end += STRIDE;
  while (start + end < shorter && before[before.length - 1 - end] === after[after.length - 1 - end]) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}

export type Difference = ReturnType<typeof difference>;

export const applyDifference = (text: string, { from, to, insert }: Difference) =>
  text.slice(0, from) + insert + text.slice(to);
