/** The index of the first item that passes `test`, given that all those after it do. */
export function firstWhere<Item>(items: Item[], test: (item: Item) => boolean) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const firstAtLeast = (numbers: number[], wanted: number) => firstWhere(numbers, (number) => number >= wanted);
